# frozen_string_literal: true

module SGC
  module Memory
    # Marks a class that has the methods of {Buffer}.
    module IBuffer
    end

    # Numbers of one C type in pageable host memory. They start as zeros.
    class Buffer
      include IBuffer

      KINDS = {
        "int" => %i[char short int long long_long int8 int16 int32 int64],
        "uint" => %i[uchar ushort uint ulong ulong_long size_t uint8 uint16 uint32 uint64],
        "float" => %i[float double]
      }.flat_map { |kind, types| types.product([kind]) }.to_h.freeze
      private_constant :KINDS

      # @return [Integer] the bytes in one element of a type
      def self.element_size(type)
        raise "a Buffer cannot hold #{type.inspect}. Use one of #{KINDS.keys}." unless KINDS.key?(type)

        FFI.type_size(type)
      end

      # @return [Integer] how many elements it has
      attr_reader :size

      # @return [Integer] the bytes in one
      attr_reader :element_size

      # @return [FFI::Pointer] its memory
      attr_reader :ptr

      # @param type [Symbol] such as +:int+, +:ulong+, +:double+ or +:uint8+
      # @param size [Integer] how many elements
      def initialize(type, size)
        @element_size = Buffer.element_size(type)
        raise ArgumentError, "a Buffer cannot have #{size} elements" if integer(size).negative?

        @type = type
        @native_type = FFI.find_type(type)
        @size = size
        @ptr = FFI::MemoryPointer.new(:uint8, size * @element_size)
      end

      # @raise [IndexError] outside 0...size
      def [](index) = @ptr.get(@native_type, position(index))

      # @raise [IndexError] outside 0...size
      # @raise [RangeError, TypeError] if the element's type cannot hold the value
      def []=(index, value)
        @ptr.put_bytes(position(index), pack(index, value))
      end

      # @return [MemoryPointer] the address of an element
      def offset(index) = MemoryPointer.new(@ptr).offset(integer(index) * @element_size)

      # @return [Integer] its address
      def to_api = @ptr.address

      def inspect = "#<#{self.class} #{@type}[#{@size}]>"

      private

      def integer(value)
        return value if value.is_a?(Integer)

        raise TypeError, "a Buffer's size or index is an Integer, got #{Core::Numbers.describe(value)}"
      end

      def position(index)
        raise IndexError, "index #{index} is outside 0...#{@size}" if integer(index).negative? || index >= @size

        index * @element_size
      end

      def pack(index, value)
        Core::Numbers.pack(value, KINDS[@type], @element_size)
      rescue RangeError, TypeError => e
        raise e.class, "element #{index} of a Buffer of #{@type} #{e.message}", cause: nil
      end
    end
  end
end
