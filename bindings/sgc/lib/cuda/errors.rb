# frozen_string_literal: true

module SGC
  # The runtime's errors, and the enum of their numbers.
  module Cuda
    # The errors of the runtime API. CudaUnknownError also stands for each that has no class here.
    module Error
      # The parent of them all.
      class CudaStandardError < RuntimeError
      end
    end

    statuses = {
      InvalidValue: 1, MemoryAllocation: 2, InitializationError: 3, CudartUnloading: 4, ProfilerDisabled: 5,
      ProfilerNotInitialized: 6, ProfilerAlreadyStarted: 7, ProfilerAlreadyStopped: 8, InvalidConfiguration: 9,
      InvalidPitchValue: 12, InvalidSymbol: 13, InvalidHostPointer: 16, InvalidDevicePointer: 17, InvalidTexture: 18,
      InvalidTextureBinding: 19, InvalidChannelDescriptor: 20, InvalidMemcpyDirection: 21, AddressOfConstant: 22,
      TextureFetchFailed: 23, TextureNotBound: 24, SynchronizationError: 25, InvalidFilterSetting: 26,
      InvalidNormSetting: 27, MixedDeviceExecution: 28, NotYetImplemented: 31, MemoryValueTooLarge: 32,
      InsufficientDriver: 35, InvalidSurface: 37, DuplicateVariableName: 43, DuplicateTextureName: 44,
      DuplicateSurfaceName: 45, DevicesUnavailable: 46, IncompatibleDriverContext: 49, MissingConfiguration: 52,
      PriorLaunchFailure: 53, InvalidDeviceFunction: 98, NoDevice: 100, InvalidDevice: 101, StartupFailure: 127,
      InvalidKernelImage: 200, MapBufferObjectFailed: 205, UnmapBufferObjectFailed: 206, NoKernelImageForDevice: 209,
      ECCUncorrectable: 214, UnsupportedLimit: 215, DeviceAlreadyInUse: 216, SharedObjectSymbolNotFound: 302,
      SharedObjectInitFailed: 303, InvalidResourceHandle: 400, NotReady: 600, LaunchOutOfResources: 701,
      LaunchTimeout: 702, PeerAccessAlreadyEnabled: 704, PeerAccessNotEnabled: 705, SetOnActiveProcess: 708,
      LaunchFailure: 719, Unknown: 999, ApiFailureBase: 10_000
    }
    class_names = { TextureNotBound: :TextureNotFound, ApiFailureBase: :APIFailureBase }

    Core::RUNTIME_ERRORS = statuses.transform_keys(class_names).to_h do |name, status|
      [status, Error.const_set("Cuda#{name.to_s.delete_suffix("Error")}Error", Class.new(Error::CudaStandardError))]
    end.freeze

    CudaError = Core::Enum.define(**Core::Status.members(statuses))
  end
end
