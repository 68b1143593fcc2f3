# frozen_string_literal: true

module Kernport
  module Compiler
    # The methods that only an Integer has, for NumberMethods.
    module IntegerMethods
      private

      def integer_unary(value, name)
        return unless value.type.integer?

        case name
        when :even?, :odd? then operate(name == :even? ? :== : :!=, operate(:&, value, ONE), ZERO)
        when :succ, :pred then operate(name == :succ ? :+ : :-, value, ONE)
        when :~ then Value.new("(~#{value.code})", value.type.with_width(Type::ANY_WIDTH))
        when :bit_length then Value.new("kp::bit_length(#{value.code})", Type.natural(7))
        when :times then Span.new(ZERO, value, true)
        end
      end

      def integer_binary(value, name, given)
        return unless value.type.integer? && given.size == 1

        other = given.first
        case name
        when :upto then Span.new(value, integer(other, "`upto`"), false)
        when :downto then Span.new(value, integer(other, "`downto`"), false, Value.of(-1))
        when :ceildiv then negated(operate(:/, negated(value), integer(other, "`ceildiv`")))
        when :gcd then gcd(value, integer(other, "`gcd`"))
        else bit_test(value, name, other)
        end
      end

      def bit_test(value, name, other)
        case name
        when :[] then operate(:&, operate(:>>, value, other), ONE)
        when :anybits?, :nobits? then operate(name == :anybits? ? :!= : :==, operate(:&, value, other), ZERO)
        end
      end

      def gcd(*operands)
        type = operands.map(&:type).reduce(:with)
        Value.new("(#{type.code})kp::gcd(#{operands.map { "kp::magnitude(#{_1.code})" }.join(", ")})", type)
      end
    end
  end
end
