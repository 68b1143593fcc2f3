# frozen_string_literal: true

module SGC
  module Cuda
    CudaDeviceFlags = Core::Enum.define(**Core::Members.context_flags("SCHEDULE"))
    CudaLimit = Core::Enum.define(*Core::Members::LIMITS)
    CudaFunctionCache = Core::Enum.define(*Core::Members::CACHES)
    CudaEventFlags = Core::Enum.define(*Core::Members::EVENT_FLAGS)
    CudaComputeMode = Core::Enum.define(*Core::Members::COMPUTE_MODES)
    CudaTextureAddressMode = Core::Enum.define(*Core::Members::ADDRESS_MODES)
    CudaTextureFilterMode = Core::Enum.define(*Core::Members::FILTER_MODES)
    CudaTextureReadMode = Core::Enum.define(:ELEMENT_TYPE, :NORMALIZED_FLOAT)
    CudaMemcpyKind = Core::Enum.define(:HOST_TO_HOST, :HOST_TO_DEVICE, :DEVICE_TO_HOST, :DEVICE_TO_DEVICE, :DEFAULT)
    CudaMemoryType = Core::Enum.define(Host: 1, DEVICE: 2)
    CudaHostAllocFlags = Core::Enum.define(DEFAULT: 0, PORTABLE: 1, MAPPED: 2, WRITE_COMBINED: 4)
    CudaHostRegisterFlags = Core::Enum.define(DEFAULT: 0, PORTABLE: 1, MAPPED: 2)
    CudaArrayFlags = Core::Enum.define(DEFAULT: 0, LAYERED: 1, SURFACE_LOAD_STORE: 2)
    CudaChannelFormatKind = Core::Enum.define(:SIGNED, :UNSIGNED, :FLOAT, :NONE)
    CudaOutputMode = Core::Enum.define(:KEY_VALUE_PAIR, :CSV)
    CudaSurfaceBoundaryMode = Core::Enum.define(:ZERO, :CLAMP, :TRAP)
    CudaSurfaceFormatMode = Core::Enum.define(:FORCED, :AUTO)
  end
end
