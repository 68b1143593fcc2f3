# frozen_string_literal: true

module Kernport
  module Compiler
    # Ruby's binary operators on numbers, for the Translator.
    module Arithmetic
      WRAPPING = { "+": "add", "-": "subtract", "*": "multiply" }.freeze
      OPERATORS = { "+": :ring, "-": :ring, "*": :ring, "/": :divide, "%": :modulo, "**": :power, "&": :bitwise,
                    "|": :bitwise, "^": :bitwise, "<<": :shift, ">>": :shift, "<": :order, "<=": :order, ">": :order,
                    ">=": :order, "==": :equality, "!=": :equality, "<=>": :three_way }.freeze

      private

      def operate(operator, left, right)
        rule = OPERATORS.fetch(operator)
        known = folded(operator, left, right) and return known

        [left, right].each { number(_1, "`#{operator}`") } unless rule == :equality || bools?(rule, left)
        send(rule, operator, left, right)
      end

      def bools?(rule, left) = rule == :bitwise && left.is_a?(Value) && left.type.bool?

      # So that the size of a shared array can be computed.
      def folded(operator, *operands)
        left, right = operands.map { _1.is_a?(Opaque) ? _1.object : (_1.constant if _1.is_a?(Value)) }
        return unless [left, right].all?(Integer)

        can_fold = %i[+ - *].include?(operator) || (%i[/ % ** << >>].include?(operator) && right.between?(1, 64))
        Value.of(left.public_send(operator, right)) if can_fold
      end

      def infix(operator, left, right, type) = Value.new("(#{left.as(type)} #{operator} #{right.as(type)})", type)
      def helper(name, type, *given) = Value.new("#{name}(#{given.map { _1.as(type) }.join(", ")})", type)

      def ring(operator, left, right)
        type = left.type.with(right.type)
        type = type.with_width(ring_width(operator, left.type.width, right.type.width)) if type.width
        return infix(operator, left, right, type) unless type == Type::INTEGER

        helper("kp::#{WRAPPING.fetch(operator)}", type, left, right)
      end

      def ring_width(operator, left, right)
        return [left, right].min.zero? ? 0 : left + right if operator == :*
        return left if right.zero?
        return Type::ANY_WIDTH if operator == :-

        left.zero? ? right : [left, right].max + 1
      end

      def divide(operator, left, right)
        type = left.type.with(right.type)
        return divide_integers(left, right, type) if type.integer?

        if type.width && [left, right].all? { _1.type.width.positive? }
          refuse("`/` has an operand that may be an Integer or a Float, which Ruby divides differently. Use `fdiv`, " \
                 "or write its Integers as Floats, such as 1.0 for 1.")
        end
        infix(operator, left, right, type.with_width(type.width && 0))
      end

      def divide_integers(left, right, type)
        return helper("kp::divide", type, left, right) unless left.type.natural? && right.type.natural?

        right.constant&.positive? ? infix(:/, left, right, left.type) : helper("kp::divide", left.type, left, right)
      end

      def modulo(operator, left, right)
        type = real(left, "`%`").type.with(real(right, "`%`").type)
        return helper("kp::modulo", type, left, right) unless type.integer? && right.type.natural?

        is_plain = left.type != Type::INTEGER && right.constant&.positive?
        rest = is_plain ? infix(operator, left, right, type) : helper("kp::modulo", type, left, right)
        Value.new(rest.as(right.type), right.type)
      end

      def power(_operator, base, exponent)
        type = base.type.with(exponent.type)
        return multiplied(simple(base), exponent.constant) if exponent.type.integer? && (2..4).cover?(exponent.constant)
        return helper("::pow", type, real(base, "`**`"), real(exponent, "`**`")) unless type.integer?

        refuse("a negative power of an Integer is a Rational. Make the base a Float.") if exponent.constant&.negative?
        helper("kp::power", type, base, exponent)
      end

      def multiplied(base, count) = Array.new(count, base).reduce { |one, other| operate(:*, one, other) }

      def bitwise(operator, left, right)
        return Value.new("(bool)(#{left.code} #{operator} #{truth(right)})", Type::BOOL) if left.type.bool?

        type = integer(left, "`#{operator}`").type.with(integer(right, "`#{operator}`").type)
        width = [left, right].map { _1.type.width }.public_send(operator == :& ? :min : :max)
        code = infix(operator, left, right, type).code
        width < Type::ANY_WIDTH ? Value.new("(long long)#{code}", Type.natural(width)) : Value.new(code, type)
      end

      def shift(operator, left, right)
        type = integer(left, "`#{operator}`").type
        places = integer(right, "`#{operator}`").constant
        return shift_right(left, places) if operator == :>> && (0..63).cover?(places)

        leftwards = operator == :<< ? right : operate(:-, ZERO, right)
        type = type.with_width(places&.positive? ? type.width + places : Type::ANY_WIDTH)
        Value.new("kp::shift(#{left.code}, #{leftwards.as(Type::INTEGER)})", type)
      end

      def shift_right(left, places)
        code = "(#{left.code} >> #{places})"
        return Value.new(code, left.type) if left.type == Type::INTEGER || places.zero?

        Value.new("(long long)#{code}", Type.natural([left.type.width - places, 1].max))
      end
    end
  end
end
