# frozen_string_literal: true

module Kernport
  module Compiler
    # The methods of numbers, for the Translator. Each of those below gives nil for a call that it does not know.
    module NumberMethods
      ALIASES = { modulo: :%, pow: :**, "===": :==, to_int: :to_i, truncate: :to_i, magnitude: :abs, next: :succ,
                  imaginary: :imag, conjugate: :conj, angle: :arg, phase: :arg }.freeze

      private

      def number_method(value, name, given)
        name = ALIASES.fetch(name, name)
        return operate(name, value, given.first) if Arithmetic::OPERATORS.key?(name) && given.size == 1
        return unless value.type.number?

        groups = given.empty? ? %i[any_unary real_unary float_unary integer_unary] : %i[real_binary integer_binary]
        groups = given.empty? ? %i[any_unary complex_unary] : [] if value.type.complex?
        groups.lazy.filter_map { send(_1, value, name, *([given] unless given.empty?)) }.first
      end

      def any_unary(value, name)
        case name
        when :+@, :itself then value
        when :-@ then negated(value)
        when :zero? then operate(:==, value, ZERO)
        when :abs2 then value.type.complex? ? complex_unary(value, name) : operate(:**, value, Value.of(2))
        end
      end

      def negated(value)
        return Value.of(-value.constant) if value.constant && value.constant.abs <= 2**63

        value.type.integer? ? operate(:-, ZERO, value) : Value.new("(-#{value.code})", value.type)
      end

      def real_unary(value, name)
        case name
        when :positive?, :negative? then operate(name == :positive? ? :> : :<, value, ZERO)
        when :to_f then Value.new(value.as(value.type.to_float), value.type.to_float)
        when :to_i, :floor, :ceil, :round then rounded(value, name)
        when :abs then value.type.float? ? helper("::fabs", value.type, value) : magnitude(value)
        when :real, :conj then value
        when :imag then ZERO
        end
      end

      def rounded(value, name)
        return value if value.type.integer?

        Value.new("kp::to_integer(#{name == :to_i ? value.code : "::#{name}(#{value.code})"})", Type::INTEGER)
      end

      def magnitude(value)
        value.type == Type::INTEGER ? Value.new("(long long)kp::magnitude(#{value.code})", value.type) : value
      end

      def float_unary(value, name)
        function = { nan?: "isnan", finite?: "isfinite" }[name] or return
        Value.new("(bool)::#{function}(#{value.as(value.type.to_float)})", Type::BOOL)
      end

      def complex_unary(value, name)
        return unless %i[real imag rect abs abs2 arg conj].include?(name)

        value = simple(value)
        real, imag = %w[real imag].map { Value.new("#{value.code}.#{_1}", value.type.part) }
        abs2 = operate(:+, operate(:*, real, real), operate(:*, imag, imag))
        { real:, imag:, rect: List.new([real, imag]), abs: math(:hypot, [real, imag]), arg: math(:atan2, [imag, real]),
          abs2:, conj: complex(real, negated(imag)) }[name]
      end

      def complex(*parts)
        type = Type.new(:complex, parts.map { real(_1, "`Complex`").type }.reduce(:with).precision)
        Value.new("#{type.code}{#{parts.map { _1.as(type.part) }.join(", ")}}", type)
      end

      def real_binary(value, name, given)
        case [name, given]
        in [:fdiv, [other]] then operate(:/, real_unary(value, :to_f), other)
        in [:div, [other]] then floor_divide(value, other)
        in [:divmod, [other]] then divmod(simple(value), simple(real(other, "`divmod`")))
        in [:remainder, [other]] then remainder(value, real(other, "`remainder`"))
        in [:between?, [low, high]] then cover(Span.new(low, high, false), value)
        in [:clamp, [Span => span]] unless span.exclusive then clamp(value, span.from, span.to)
        in [:clamp, [low, high]] then clamp(value, low, high)
        in [:round, [digits]] then round_to(value, constant(digits, "the digits of `round`"))
        in [:step, _] then stepped(value, given)
        else nil
        end
      end

      def round_to(value, digits)
        refuse("`round` takes 0 to 13 digits in a kernel, got #{digits}") unless digits.between?(0, 13)
        return rounded(value, :round) if digits.zero? || value.type.integer?

        Value.new("(#{value.type.code})kp::round_to(#{value.code}, 1e#{digits})", value.type)
      end

      def remainder(value, other) = helper("kp::truncated_modulo", value.type.with(other.type), value, other)

      def floor_divide(value, other)
        return operate(:/, value, other) if value.type.with(real(other, "`div`").type).integer?

        rounded(operate(:/, real_unary(value, :to_f), other), :floor)
      end

      def divmod(value, other)
        rest = simple(operate(:%, value, other))
        return List.new([operate(:/, value, other), rest]) if rest.type.integer?

        List.new([rounded(real_binary(operate(:-, value, rest), :fdiv, [other]), :round), rest])
      end

      def stepped(first, given)
        named = given.last.is_a?(Fields) ? given.last.by_name : {}
        last, step = given.grep_v(Fields)
        Span.new(first, last || named[:to], false, step || named[:by] || ONE) if (named.keys - %i[to by]).empty?
      end
    end
  end
end
