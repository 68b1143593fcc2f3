# frozen_string_literal: true

module Kernport
  module Compiler
    # The type that a number is computed in.
    #
    # +kind+ is :bool, :signed, :unsigned, :float or :complex. +precision+ is 32 or 64; or nil for one of Ruby's own
    # Floats, which is a double until it meets a float32.
    #
    # +width+ is for a value that may be an Integer. Up to 63, that is known to lie in 0...2**width, so that its index
    # and its division need no test for the sign. A float with a width is one that Ruby would have as either class.
    Type = Struct.new(:kind, :precision, :width)

    # The rules of types.
    class Type
      ANY_WIDTH = 64
      BOOL = new(:bool).freeze
      INTEGER = new(:signed, nil, ANY_WIDTH).freeze
      UNSIGNED = new(:unsigned, nil, ANY_WIDTH).freeze
      FLOAT = new(:float).freeze
      COMPLEX = new(:complex).freeze
      RANKS = %i[signed unsigned float complex].freeze
      CODE = { bool: "bool", signed: "long long", unsigned: "unsigned long long" }.freeze
      PHRASES = { bool: "true or false", signed: "an Integer", unsigned: "an Integer", float: "a Float",
                  complex: "a Complex" }.freeze

      def self.natural(width) = width && width < ANY_WIDTH ? new(:signed, nil, width) : INTEGER

      def self.of(number)
        case number
        when true, false then BOOL
        when Float then FLOAT
        when Complex then COMPLEX
        else number.negative? ? INTEGER : [natural(number.bit_length), UNSIGNED][number.bit_length / 64]
        end
      end

      def bool? = kind == :bool
      def number? = !bool?
      def integer? = kind == :signed || kind == :unsigned
      def float? = kind == :float
      def complex? = kind == :complex
      def real? = integer? || float?
      def natural? = kind == :signed && width < ANY_WIDTH

      # The type of an operation on two numbers, with no claim about its size.
      def with(other)
        kind = RANKS[[RANKS.index(self.kind), RANKS.index(other.kind)].max]
        Type.new(kind, [precision, other.precision].compact.max, (ANY_WIDTH if width && other.width))
      end

      # The type of something that holds either. nil if there is none.
      def or(other)
        return self if self == other
        return unless number? && other.number?

        with(other).tap { _1.width = [width, other.width].compact.max }
      end

      def with_width(width) = kind == :unsigned ? self : Type.new(kind, precision, width&.clamp(..ANY_WIDTH))
      def to_float = Type.new(complex? ? :complex : :float, precision)
      def part = Type.new(:float, precision)
      def code = CODE[kind] || (complex? ? "kp::complex<#{part.code}>" : { 32 => "float" }.fetch(precision, "double"))
      def phrase = float? && width ? "what may be an Integer or a Float" : PHRASES.fetch(kind)

      def dtype
        bits = precision || 64
        { bool: :bool, signed: :int64, unsigned: :uint64, float: :"float#{bits}", complex: :"complex#{2 * bits}" }[kind]
      end
    end
  end
end
