# frozen_string_literal: true

module SGC
  module Core
    # Marks an object whose +to_api+ is an address on a device.
    module OnDevice
    end

    # The address that a pointer has now. +side+ is +:host+, +:device+ or nil, as far as Ruby knows, and
    # +host+ is the whole block of host memory that it points into.
    Operand = Struct.new(:address, :side, :host) do
      def self.of(pointer)
        case pointer
        when OnDevice then new(pointer.to_api, :device)
        when Memory::IBuffer then of(pointer.ptr)
        when FFI::Pointer then of(Memory::MemoryPointer.new(pointer))
        when Memory::MemoryPointer then new(pointer.ptr.address, pointer.host && :host, pointer.host)
        else raise TypeError, "needs a Buffer, a MemoryPointer or a CUDevicePtr, got #{Numbers.describe(pointer)}"
        end
      end

      # @return [String, nil] why it cannot take part in a copy of that many bytes
      def fault(bytes)
        return "is a null pointer, or has been freed" if address.zero?
        return unless host

        start = address - host.address
        "has #{host.size} bytes, and the copy needs bytes #{start}...#{start + bytes}" if
          start.negative? || start + bytes > host.size
      end
    end
  end
end
