# frozen_string_literal: true

module SGC
  module Cuda
    # The size of a grid or a block. +[]+ takes 0 to 2, or a member's name.
    Dim3 = Struct.new(:x, :y, :z) do
      def initialize(width, height = 1, depth = 1) = super
    end

    CudaFunctionAttributes = Core::Structure.define(
      shared_size_bytes: :size_t, const_size_bytes: :size_t, local_size_bytes: :size_t, max_threads_per_block: :int,
      num_regs: :int, ptx_version: :int, binary_version: :int
    )

    # No method takes the rest.
    CudaChannelFormatDesc = Core::Structure.define(x: :int, y: :int, z: :int, w: :int, f: :int)
    CudaPitchedPtr = Core::Structure.define(ptr: :pointer, pitch: :size_t, xsize: :size_t, ysize: :size_t)
    CudaPos = Core::Structure.define(x: :size_t, y: :size_t, z: :size_t)
    CudaExtent = Core::Structure.define(width: :size_t, height: :size_t, depth: :size_t)
    CudaMemcpy3DParms = Core::Structure.define(
      src_array: :pointer, src_pos: CudaPos, src_ptr: CudaPitchedPtr, dst_array: :pointer, dst_pos: CudaPos,
      dst_ptr: CudaPitchedPtr, extent: CudaExtent, kind: :int
    )
    TextureReference = Core::Structure.define(normalized: :int, filter_mode: :int, address_mode: [:int, 3],
                                              channel_desc: CudaChannelFormatDesc, srgb: :int, reserved: [:int, 15])
    SurfaceReference = Core::Structure.define(channel_desc: CudaChannelFormatDesc)
  end
end
