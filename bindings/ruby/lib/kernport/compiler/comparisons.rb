# frozen_string_literal: true

module Kernport
  module Compiler
    # Comparisons, and what chooses between numbers by them, for the Translator.
    module Comparisons
      private

      def order(operator, left, right) = compare(operator, real(left, "`#{operator}`"), real(right, "`#{operator}`"))

      def compare(operator, left, right)
        types = [left.type, right.type]
        is_exact = types.include?(Type::INTEGER) && types.include?(Type::UNSIGNED)
        code = "(kp::compare(#{left.code}, #{right.code}) #{operator} 0)" if is_exact
        Value.new(code || infix(operator, left, right, types.reduce(:with)).code, Type::BOOL)
      end

      def equality(operator, left, right)
        kinds = [left, right].map { comparable_kind(_1, operator) }
        return Value.of(operator == :!=) if kinds.uniq.size > 1
        return Value.of(left.object.public_send(operator, right.object)) if left.is_a?(Opaque)
        return compare(operator, left, right) unless left.type.bool?

        Value.new(infix(operator, left, right, Type::BOOL).code, Type::BOOL)
      end

      def comparable_kind(value, operator)
        return :symbol if value == NIL_VALUE || (value.is_a?(Opaque) && value.object.is_a?(Symbol))

        value.is_a?(Value) && value.type.bool? ? :bool : number(value, "`#{operator}`").then { :number }
      end

      def three_way(_operator, *operands)
        left, right = operands.map { simple(_1) }
        Value.new("((long long)#{operate(:>, left, right).code} - #{operate(:<, left, right).code})", Type::INTEGER)
      end

      def cover(span, item)
        item = simple(real(item, "a Range"))
        below = span.exclusive ? :< : :<=
        tests = [span.from && operate(:>=, item, span.from), span.to && operate(below, item, span.to)]
        Value.new("(#{tests.compact.map(&:code).join(" && ")})", Type::BOOL)
      end

      # +name+ is :min or :max.
      def extreme(name, *operands)
        one, other = operands.map { real(_1, "`#{name}`") }
        type = one.type.or(other.type)
        if name == :max && type.kind == :signed && operands.any? { _1.type.natural? }
          type = Type.natural([type.width, 63].min)
        end
        helper(name == :min ? "kp::least" : "kp::greatest", type, one, other)
      end

      def clamp(value, low, high)
        value = extreme(:max, value, low) if low
        high ? extreme(:min, value, high) : value
      end
    end
  end
end
