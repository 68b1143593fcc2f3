# frozen_string_literal: true

module Kernport
  # New buffers, of the device's memory or of another library's.
  #
  # @api private
  module Allocation
    ZEROED = 1
    MAY_COLLECT = 8
    READ_ONLY = 16
    MEMORY_FLAGS = { device: 0, pinned: 2, managed: 4 }.freeze

    class << self
      def create(shape, dtype, memory, flags = 0)
        type = DType.resolve(dtype)
        shape = Values.sizes(shape, "a shape")
        Buffer.new(handle_for(shape, type, memory, flags), type, shape)
      end

      def handle_for(shape, type, memory, flags = 0)
        collecting(flags | flag_of(memory)) do
          Native.get(:uint64, :kp_buffer_create, type.code, shape.pack("q*"), shape.size, _1)
        end
      end

      def copy_of(data, dtype, memory)
        return create(data.shape, dtype || data.dtype, memory).write(data) if data.is_a?(Buffer)

        type = dtype && DType.resolve(dtype)
        uploaded = Packing.upload(data, type, memory) if data.is_a?(Array)
        uploaded || HostArray.to_copy_from(data, type) do |array|
          collecting(flag_of(memory)) do |flags|
            Buffer.of(Native.get(:uint64, :kp_buffer_create_from, array, type&.code || 0, flags))
          end
        end
      end

      def adopt(address, shape, dtype, owner:, stream:, read_only:)
        Threads.pin
        shape = Values.sizes(shape, "a shape")
        sizes = FFI::MemoryPointer.new(:int64, shape.size + 1).put_array_of_int64(0, shape)
        fields = [80, Pointer.of(address).address, sizes.address, 0, shape.size, DType.resolve(dtype).code,
                  Values.flag?(read_only, "read_only") ? READ_ONLY : 0, 0, Stream.option(stream), 0]
        Loans.lend([address, owner, sizes]) do |token|
          Buffer.of(Native.get(:uint64, :kp_buffer_adopt, [*fields, token].pack("Q5L2Q4")))
        end
      end

      # Yields the flags of an allocation, and if that is out of memory, collects and yields again.
      def collecting(flags)
        yield flags | MAY_COLLECT
      rescue OutOfMemoryError
        Owner.collect
        yield flags
      end

      private

      def flag_of(memory)
        MEMORY_FLAGS.fetch(memory) do
          raise Native.refusal("memory", MEMORY_FLAGS.keys.inspect, memory.inspect)
        end
      end
    end
  end
end
