# frozen_string_literal: true

module SGC
  # The driver's structs. No method takes them.
  module CU
    CUDevProp = Core::Structure.define(
      max_threads_per_block: :int, max_threads_dim: [:int, 3], max_grid_size: [:int, 3], shared_mem_per_block: :int,
      total_constant_memory: :int, simd_width: :int, mem_pitch: :int, regs_per_block: :int, clock_rate: :int,
      texture_align: :int
    )
    CudaArrayDescriptor = Core::Structure.define(width: :size_t, height: :size_t, format: :int, num_channels: :uint)
    CudaArray3DDescriptor = Core::Structure.define(width: :size_t, height: :size_t, depth: :size_t, format: :int,
                                                   num_channels: :uint, flags: :uint)

    types = { memory_type: :int, host: :pointer, device: :uint64, array: :pointer, context: :pointer,
              reserved: :pointer }
    copy = lambda do |side, extent|
      fields = %w[src dst].product(side).to_h { |prefix, name| [:"#{prefix}_#{name}", types.fetch(name, :size_t)] }
      Core::Structure.define(**fields, **extent.to_h { [_1, :size_t] })
    end
    memory = %i[memory_type host device array]
    volume = %i[width_in_bytes height depth]

    CudaMemcpy2D = copy.call([:x_in_bytes, :y, *memory, :pitch], %i[width_in_bytes height])
    CudaMemcpy3D = copy.call([:x_in_bytes, :y, :z, :lod, *memory, :reserved, :pitch, :height], volume)
    CudaMemcpy3DPeer = copy.call([:x_in_bytes, :y, :z, :lod, *memory, :context, :pitch, :height], volume)
  end
end
