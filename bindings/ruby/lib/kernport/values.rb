# frozen_string_literal: true

module Kernport
  # Ruby values as an array of the loader's tagged values. The loader judges whether they fit.
  #
  # @api private
  class Values
    NULL, BOOL, INTEGER, UNSIGNED, WIDE_INTEGER, REAL, BUFFER, ADDRESS, OTHER, TEXT = *0..9
    STREAM, LIST, RECORD, COMPLEX, BYTES, TEXTURE = *10..15
    HOST = 17
    SIZE = 24
    MAX_NESTING = 64

    READERS = {
      NULL => ->(_) {},
      BOOL => ->(value) { value.get_uint64(8).positive? },
      INTEGER => ->(value) { value.get_int64(8) },
      UNSIGNED => ->(value) { value.get_uint64(8) },
      REAL => ->(value) { value.get_double(8) },
      TEXT => ->(value) { Native.utf8(value.get_pointer(8).read_string) },
      BUFFER => ->(value) { Buffer.of(value.get_uint64(8)) },
      ADDRESS => ->(value) { Pointer.new(value.get_uint64(8)) },
      LIST => ->(value) { items(value).map { |item| read(item) } },
      RECORD => ->(value) { items(value).to_h { |item| [item.get_pointer(16).read_string.to_sym, read(item)] } },
      COMPLEX => ->(value) { Complex(*items(value).map { |item| read(item) }) },
      BYTES => ->(value) { value.get_pointer(8).read_bytes(value.get_uint32(4)) }
    }.freeze

    # Turns an Integer or an Array of them into an Array that fits in int64.
    def self.sizes(sizes, what)
      items = sizes.is_a?(Array) ? sizes : [sizes]
      return items if items.all? { |item| item.is_a?(Integer) && item.bit_length < 64 }

      raise ArgumentError, "#{what} needs 64-bit integers, got #{sizes.inspect}"
    end

    # Yields room for a kp_value, and returns what the block had put there.
    def self.receive
      yield value = FFI::MemoryPointer.new(SIZE)
      read(value)
    end

    def self.read(value) = READERS.fetch(value.get_uint32(0)).call(value)
    def self.items(value) = Array.new(value.get_uint32(4)) { |index| value.get_pointer(8) + (index * SIZE) }

    def initialize(values = [], named = {}, depth = 0)
      @depth = depth
      @kept = []
      @values = [values, named] # so that no buffer is collected before the call
      @bytes = String.new
      @count = values.size + named.size
      values.each { |value| add(value, 0) }
      named.each { |name, value| add(value, address_of(name)) }
    end

    # Yields the kp_value array and its length, and keeps all that it points to alive meanwhile.
    def use = yield(@bytes, @count)

    # The address of a copy of +text+, which lasts as long as this object.
    def address_of(text)
      @kept << FFI::MemoryPointer.from_string(Native.text(text))
      @kept.last.address
    end

    private

    def add(value, name)
      tag, payload, count = encode(value)
      [tag, count || 0, payload, name].pack(payload.is_a?(Float) ? "LLdQ" : "LLQQ", buffer: @bytes)
    end

    def encode(value)
      case value
      when nil then [NULL, 0]
      when true, false then [BOOL, value ? 1 : 0]
      when Integer, Float, Rational then encode_number(value)
      when Buffer then [BUFFER, value.handle]
      when Stream then [STREAM, value.handle]
      when Texture then [TEXTURE, value.handle]
      when Pointer then [ADDRESS, value.address]
      else encode_composite(value)
      end
    end

    # A String in the binary encoding is bytes, and any other is text.
    def encode_composite(value)
      case @depth < MAX_NESTING && value
      when String, Symbol
        value.encoding == Encoding::BINARY ? keep(BYTES, value, value.size) : [TEXT, address_of(value)]
      when Array then nest(LIST, value, {})
      when Hash, Struct then nest(RECORD, [], value.to_h)
      when Scalar then [*encode(value.value), value.type.code]
      when Complex then nest(COMPLEX, value.rect, {})
      else encode_other(value)
      end
    end

    def encode_other(value)
      return [HOST, value.data.handle] if value.is_a?(Host) && value.data.is_a?(Buffer)

      [OTHER, address_of("the #{value.class} #{value.inspect[0, 60].delete("\0")}")]
    end

    def nest(tag, values, named)
      @kept << (inner = Values.new(values, named, @depth + 1))
      inner.use { |bytes, count| keep(tag, bytes, count) }
    end

    def keep(tag, bytes, count)
      @kept << FFI::MemoryPointer.new(bytes.size + 1).put_bytes(0, bytes)
      [tag, @kept.last.address, count]
    end

    def encode_number(value)
      return [REAL, value] if value.is_a?(Float)
      return [WIDE_INTEGER, Float::INFINITY] if value.abs > Float::MAX
      return [REAL, value.to_f] unless value.is_a?(Integer)
      return [INTEGER, value] if value.bit_length < 64

      value.positive? && value.bit_length == 64 ? [UNSIGNED, value] : [WIDE_INTEGER, value.to_f]
    end
  end
end
