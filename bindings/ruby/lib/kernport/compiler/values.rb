# frozen_string_literal: true

module Kernport
  module Compiler
    # A number, true or false, or a struct, at run time. +code+ is a C++ expression with no effects. +constant+ is its
    # value, if that is known. +slot+ is where a struct is in memory, while it has not been copied.
    Value = Struct.new(:code, :type, :constant, :slot) do
      # A wider Integer may still be folded into one that fits, as in 2**64 - 1.
      def self.of(number)
        is_wide = number.is_a?(Integer) && !number.between?(-(2**63), (2**64) - 1)
        return Opaque.new("#{number}, which needs more than 64 bits", number) if is_wide

        new(literal(number, Type.of(number)), Type.of(number), number)
      end

      def self.literal(number, type)
        return number.to_s if type.bool?
        return "#{type.code}{#{number.rect.map { literal(_1, type.part) }.join(", ")}}" if type.complex?
        return float_literal(number.to_f, type) if type.float?
        return "#{number % (2**64)}ULL" if type.kind == :unsigned
        return "(long long)#{number.abs}ULL" if number == -(2**63)

        number.negative? ? "(#{number}LL)" : "#{number}LL"
      end

      def self.float_literal(number, type)
        return "(#{type.code})__longlong_as_double(#{[number].pack("d").unpack1("q")}LL)" unless number.finite?

        "#{"(float)" if type.precision == 32}#{number.to_s.sub(/\A-.*/, '(\0)')}"
      end

      # The code for it as another type, which holds it.
      def as(other)
        return code if type.code == other.code
        return Value.literal(constant, other) if constant
        return "kp::to_complex<#{other.part.code}>(#{code})" if other.complex?

        "(#{other.code})#{code}"
      end

      def phrase = type.phrase
      def map_values = yield(self)
    end

    ZERO = Value.of(0).freeze
    ONE = Value.of(1).freeze

    # The values below exist only while a block is compiled.

    # An Array that is written out.
    List = Struct.new(:items) do
      def phrase = "an Array"
      def map_values(&block) = List.new(items.map { _1.map_values(&block) })
    end

    # A Struct, a Data or a Hash from the host, keywords, or such as +thread_idx+.
    Fields = Struct.new(:by_name) do
      def phrase = "something with the fields #{by_name.keys.join(", ")}"
      def map_values(&block) = Fields.new(by_name.transform_values { _1.map_values(&block) })
    end

    # A Range, or an Enumerator such as that of +times+. +step+ may be nil.
    Span = Struct.new(:from, :to, :exclusive, :step) do
      def phrase = "a Range"

      def map_values(&block)
        Span.new(from&.map_values(&block), to&.map_values(&block), exclusive, step&.map_values(&block))
      end
    end

    # What a buffer or a shared array is stored in. +code+ is a pointer to its Element.
    Storage = Struct.new(:code, :element, :extents, :written)

    # A storage, or a row of one. +offset+ counts such rows, and is nil for the whole.
    View = Struct.new(:storage, :extents, :offset) do
      def phrase = "a buffer"
      def map_values(&block) = View.new(storage, extents, offset&.map_values(&block))
    end

    # An element, or a field of one, that can be assigned to.
    Slot = Struct.new(:code, :element, :storage)

    # A block with the variables that it can see. It is written out anew at each call.
    Closure = Struct.new(:block, :scope) do
      def phrase = "a lambda"
      def map_values = self
    end

    # Something that is no number: a Symbol, a module, or what a kernel cannot use.
    Opaque = Struct.new(:phrase, :object) do
      def map_values = self
    end
    NIL_VALUE = Opaque.new("nil").freeze
    # In Ruby that is the receiver, nil, or what +break+ is given.
    LOOP_VALUE = Opaque.new("the value of a loop").freeze
  end
end
