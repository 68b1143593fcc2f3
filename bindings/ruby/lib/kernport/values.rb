# frozen_string_literal: true

module Kernport
  # Ruby values as an array of the loader's tagged values. The loader judges whether they fit.
  class Values
    NULL, BOOL, INTEGER, UNSIGNED, WIDE_INTEGER, REAL, BUFFER, ADDRESS, OTHER, TEXT = *0..9

    # Turns an Integer or an Array of them into an Array that fits in int64.
    def self.sizes(sizes, what)
      items = sizes.is_a?(Array) ? sizes : [sizes]
      return items if items.all? { |item| item.is_a?(Integer) && item.bit_length < 64 }

      raise ArgumentError, "#{what} needs 64-bit integers, got #{sizes.inspect}"
    end

    # Yields room for a kp_value, and returns what the block had put there.
    def self.receive
      yield value = FFI::MemoryPointer.new(24)
      case value.get_uint32(0)
      when BOOL then value.get_uint64(8).positive?
      when INTEGER then value.get_int64(8)
      when UNSIGNED then value.get_uint64(8)
      when REAL then value.get_double(8)
      when TEXT then Native.utf8(value.get_pointer(8).read_string)
      when ADDRESS then Pointer.new(value.get_uint64(8))
      end
    end

    def initialize(values = [], named = {})
      @strings = []
      @values = values # so that no buffer is collected before the call
      @bytes = String.new
      @count = values.size + named.size
      values.each { |value| add(value, 0) }
      named.each { |name, value| add(value, address_of(name)) }
    end

    # Yields the kp_value array and its length, and keeps all that it points to alive meanwhile.
    def use = yield(@bytes, @count)

    # The address of a copy of +text+, which lasts as long as this object.
    def address_of(text)
      @strings << FFI::MemoryPointer.from_string(Native.text(text))
      @strings.last.address
    end

    private

    def add(value, name)
      tag, payload = encode(value)
      [tag, 0, payload, name].pack(payload.is_a?(Float) ? "LLdQ" : "LLQQ", buffer: @bytes)
    end

    def encode(value)
      case value
      when nil then [NULL, 0]
      when true, false then [BOOL, value ? 1 : 0]
      when Integer, Float, Rational then encode_number(value)
      when Buffer then [BUFFER, value.handle]
      when Pointer then [ADDRESS, value.address]
      when String then [TEXT, address_of(value)]
      else [OTHER, address_of("the #{value.class} #{value.inspect[0, 60].delete("\0")}")]
      end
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
