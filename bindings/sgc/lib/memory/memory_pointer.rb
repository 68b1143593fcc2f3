# frozen_string_literal: true

module SGC
  module Memory
    # An address on the host or on a device. One that is made from host memory of a known size, such
    # as a {Buffer}, keeps that alive.
    class MemoryPointer
      # @return [FFI::Pointer] where the address is stored
      attr_reader :ref

      # @param address [FFI::Pointer, Integer, nil]
      def initialize(address = nil)
        @ref = FFI::MemoryPointer.new(:pointer)
        self.ptr = address
      end

      # @return [FFI::Pointer]
      def ptr
        address = @ref.read_uint64
        start = host && (address - host.address)
        start&.between?(0, host.size) ? host + start : @ref.read_pointer
      end

      # @param address [FFI::Pointer, Integer, nil]
      def ptr=(address)
        case address
        when FFI::Pointer then point(address.address, (address if address.size_limit?))
        when Integer, nil then point(address.to_i, nil)
        else raise TypeError, "needs an FFI::Pointer or an address, got #{Core::Numbers.describe(address)}"
        end
      end

      # @return [MemoryPointer] the address that many bytes on
      def offset(bytes)
        raise TypeError, "an offset is an Integer, got #{Core::Numbers.describe(bytes)}" unless bytes.is_a?(Integer)

        MemoryPointer.new.tap { _1.point(@ref.read_uint64 + bytes, host) }
      end

      # @api private
      # @return [FFI::Pointer, nil] all the host memory that it was made from, unless {#ref} was written since
      def host = (@host if @ref.read_uint64 == @address)

      def inspect = format("#<%<name>s 0x%<address>x>", name: self.class, address: @ref.read_uint64)

      protected

      def point(address, host)
        raise RangeError, "#{address} is not an address" unless Core::Numbers::RANGES["uint"][8].cover?(address)

        @ref.write_uint64(@address = address)
        @host = host
      end
    end
  end
end
