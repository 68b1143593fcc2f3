# frozen_string_literal: true

module SGC
  module Core
    # A GPU, and what it says of itself.
    class Device
      # Each number of a cudaDeviceProp, in order, by the device attribute or attributes that hold it.
      PROPERTIES = {
        shared_mem_per_block: 8, regs_per_block: 12, warp_size: 10, mem_pitch: 11, max_threads_per_block: 1,
        max_threads_dim: [2, 3, 4], max_grid_size: [5, 6, 7], clock_rate: 13, total_const_mem: 9, major: 75, minor: 76,
        texture_alignment: 14, texture_pitch_alignment: 51, device_overlap: 15, multi_processor_count: 16,
        kernel_exec_timeout_enabled: 17, integrated: 18, can_map_host_memory: 19, compute_mode: 20,
        max_texture1d: 21, max_texture1d_linear: 69, max_texture2d: [22, 23], max_texture2d_linear: [70, 71, 72],
        max_texture2d_gather: [45, 46], max_texture3d: [24, 25, 26], max_texture_cubemap: 52,
        max_texture1d_layered: [42, 43], max_texture2d_layered: [27, 28, 29], max_texture_cubemap_layered: [53, 54],
        max_surface1d: 55, max_surface2d: [56, 57], max_surface3d: [58, 59, 60], max_surface1d_layered: [61, 62],
        max_surface2d_layered: [63, 64, 65], max_surface_cubemap: 66, max_surface_cubemap_layered: [67, 68],
        surface_alignment: 30, concurrent_kernels: 31, ecc_enabled: 32, pci_bus_id: 33, pci_device_id: 34,
        pci_domain_id: 50, tcc_driver: 35, async_engine_count: 40, unified_addressing: 41, memory_clock_rate: 36,
        global_memory_bus_width: 37, l2_cache_size: 38, max_threads_per_multi_processor: 39
      }.freeze

      def self.count(api) = api.get(:int, :cuDeviceGetCount)

      attr_reader :handle

      def initialize(api, index)
        @api = api
        @handle = api.get(:int, :cuDeviceGet, index) { "finding GPU #{index}" }
      end

      def name
        text = FFI::MemoryPointer.new(256)
        @api.call(:cuDeviceGetName, text, text.size - 1, @handle)
        text.get_string(0).force_encoding(Encoding::UTF_8)
      end

      def total_global_mem = @api.get(:uint64, :cuDeviceTotalMem_v2, @handle)

      def attribute(number) = @api.get(:int, :cuDeviceGetAttribute, number, @handle)

      def property(name)
        numbers = PROPERTIES.fetch(name) { return public_send(name) }
        numbers.is_a?(Array) ? numbers.map { attribute(_1) } : attribute(numbers)
      end

      def can_access?(peer)
        peer.handle != @handle && @api.get(:int, :cuDeviceCanAccessPeer, @handle, peer.handle).positive?
      end
    end
  end
end
