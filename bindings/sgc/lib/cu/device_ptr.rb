# frozen_string_literal: true

module SGC
  module CU
    # An address on a device. Nothing frees its memory but {#free}, or the end of its context.
    class CUDevicePtr
      include Core::OnDevice
      private_class_method :new

      def initialize(address)
        @address = address
      end

      # Frees its memory, and makes it null.
      #
      # @return [nil]
      def free
        Core::DRIVER.call(:cuMemFree_v2, @address) unless @address.zero?
        @address = 0
        nil
      end

      # @return [CUDevicePtr] the address that many bytes on, or back. It need not be in the same memory.
      def offset(bytes)
        bytes = Core::DRIVER.integer(bytes, Core::Numbers::RANGES["int"][8]) { "an offset" }
        CUDevicePtr.send(:new, (@address + bytes) % (2**64))
      end

      # @param name [Symbol] a member of {CUPointerAttribute}
      # @return [CUContext, Symbol, CUDevicePtr, Memory::MemoryPointer]
      def attribute(name)
        case name
        when :CONTEXT then CUContext.send(:of, read(:pointer, name))
        when :MEMORY_TYPE then CUMemoryType[read(:uint, name)]
        when :DEVICE_POINTER then CUDevicePtr.send(:new, read(:uint64, name))
        when :HOST_POINTER then Memory::MemoryPointer.new(read(:pointer, name))
        else raise TypeError, "a pointer has no #{name.inspect}. It has #{CUPointerAttribute.symbols.join(", ")}."
        end
      end

      # @return [Integer] the address
      def to_api = @address

      def inspect = format("#<%<name>s 0x%<address>x>", name: self.class, address: @address)

      private

      def read(type, name)
        Core::DRIVER.invalid("a null or freed pointer has no #{name}") if @address.zero?
        Core::DRIVER.get(type, :cuPointerGetAttribute, CUPointerAttribute[name], @address) { "#{name} of #{inspect}" }
      end
    end
  end
end
