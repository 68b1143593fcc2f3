# frozen_string_literal: true

module Kernport
  # Ruby values as an array of the loader's tagged values. The loader judges whether they fit.
  #
  # @api private
  class Values
    NULL, BOOL, INTEGER, UNSIGNED, WIDE_INTEGER, REAL, BUFFER, ADDRESS, OTHER, TEXT = *0..9
    STREAM, LIST, RECORD, COMPLEX, BYTES, TEXTURE = *10..15
    HOST, ARRAY, ARRAY_ON_HOST = *17..19
    SIZE = 24
    MAX_NESTING = 64

    # Turns an Integer or an Array of them into an Array that fits in int64.
    def self.sizes(sizes, what)
      items = sizes.is_a?(Array) || NumoArrays.numo?(sizes) ? sizes.to_a : [sizes]
      return items if items.all? { |item| item.is_a?(Integer) && item.bit_length < 64 }

      raise Native.refusal("sizes", what, sizes.inspect)
    end

    def self.record?(value) = value.is_a?(Struct) || (defined?(Data.define) && value.is_a?(Data))

    # An option that is on or off. Ruby takes 0 for true, which nobody who writes it means.
    def self.flag?(value, name)
      raise Native.refusal("kind", name, "a bool", value) if value.is_a?(Numeric) && value.zero?

      value ? true : false
    end

    # +seen+ has each Array and Hash that is being encoded, or has been, around this one.
    def initialize(values = [], named = {}, seen: nil, depth: 0)
      Threads.pin unless seen
      @seen = seen
      @depth = depth
      @kept = []
      @bytes = String.new
      values.each { |value| add(value) }
      named.each { |name, value| add(value, Native.text(name)) }
    end

    def add(value, name = nil)
      @kept << value # so that no buffer is collected before the call
      tag, payload, count = encode(value)
      fields = [tag, count || 0, payload, name ? address_of(name) : 0]
      fields.pack(payload.is_a?(Float) ? "LLdQ" : "LLQQ", buffer: @bytes)
    end

    # Yields the kp_value array and its length, and keeps all that it points to alive meanwhile.
    def use = yield(@bytes, @bytes.bytesize / SIZE)

    # Each gives the address of a copy, which lasts as long as this object.
    def address_of(text) = address_of_bytes(Native.text(text))
    def address_of_value(value) = Values.new([value]).tap { @kept << _1 }.use { |bytes, _| address_of_bytes(bytes) }

    def address_of_bytes(bytes)
      @kept << FFI::MemoryPointer.new(bytes.bytesize + 1).put_bytes(0, bytes)
      @kept.last.address
    end

    private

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
      case value
      when String, Symbol
        value.encoding == Encoding::BINARY ? [BYTES, address_of_bytes(value), value.size] : [TEXT, address_of(value)]
      when Array then nest(LIST, value, value, {})
      when Hash then nest(RECORD, value, [], value)
      when Scalar then [*encode(value.value), value.type.code]
      when Complex then nest(COMPLEX, value, value.rect, {})
      when Arguments::Tagged then value.to_a
      else encode_other(value)
      end
    end

    def encode_other(value)
      return [HOST, value.data.handle] if value.is_a?(Host) && value.data.is_a?(Buffer)
      return nest(RECORD, value, [], value.to_h) if Values.record?(value)
      return encode(value.ndim.zero? ? value.to_a.first : value.to_a) if NumoArrays.numo?(value)

      [OTHER, address_of("the #{value.class} #{value.inspect[0, 60].delete("\0")}")]
    end

    def nest(tag, whole, values, named)
      @seen ||= {}.compare_by_identity
      @seen.fetch(whole) do
        raise Native.refusal("nesting", MAX_NESTING) if @depth == MAX_NESTING

        @seen[whole] = nil
        @kept << (inner = Values.new(values, named, seen: @seen, depth: @depth + 1))
        @seen[whole] = inner.use { |bytes, count| [tag, address_of_bytes(bytes), count] }
      end or raise Native.refusal("cycle", whole.class)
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
