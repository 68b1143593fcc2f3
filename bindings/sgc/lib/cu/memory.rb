# frozen_string_literal: true

module SGC
  module CU
    # Copies. Each takes a destination, a source and a count of bytes, and returns nil. +memcpy+ finds
    # the direction by itself, and each +_async+ form also takes a stream.
    module CUMemory
      { memcpy: :default, memcpy_htod: :htod, memcpy_dtoh: :dtoh, memcpy_dtod: :dtod }.each do |name, direction|
        define_method(name) do |destination, source, bytes|
          Core::Copy.new(Core::DRIVER, direction, destination, source, bytes).run
        end
        define_method(:"#{name}_async") do |destination, source, bytes, stream|
          Core::Copy.new(Core::DRIVER, direction, destination, source, bytes).queue(stream)
        end
        module_function name, :"#{name}_async"
      end

      module_function

      # @return [Hash{Symbol => Integer}] the +free+ and the +total+ bytes of the current device
      def mem_info
        total = FFI::MemoryPointer.new(:uint64)
        { free: Core::DRIVER.get(:uint64, :cuMemGetInfo_v2, total), total: total.read_uint64 }
      end
    end
  end
end
