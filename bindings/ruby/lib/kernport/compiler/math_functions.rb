# frozen_string_literal: true

module Kernport
  module Compiler
    # Math, and conversions such as +float32(x)+, for the Translator.
    module MathFunctions
      # Each has CUDA's name for it, and the number of its arguments.
      MATH = %i[sqrt cbrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc log1p
                expm1].to_h { [_1, [_1, 1]] }.merge(gamma: [:tgamma, 1], atan2: [:atan2, 2], hypot: [:hypot, 2]).freeze

      private

      # Each gives nil for a name that it does not know.
      def math(name, given)
        return operate(:/, math(:log, given.take(1)), math(:log, given.drop(1))) if name == :log && given.size == 2
        return ldexp(*given) if name == :ldexp && given.size == 2

        function, count = MATH[name]
        return unless function

        takes(name, given, count)
        helper("::#{function}", given.map { real(_1, "`Math.#{name}`").type }.reduce(:with).to_float, *given)
      end

      def ldexp(fraction, exponent)
        type = real(fraction, "`Math.ldexp`").type.to_float
        places = clamp(integer(exponent, "`Math.ldexp`"), Value.of(-9999), Value.of(9999))
        Value.new("::ldexp(#{fraction.as(type)}, (int)#{places.code})", type)
      end

      def conversion(name, given)
        case [name, given]
        in [:Complex, [_, _]] then complex(*given)
        in [:Float | :Integer, [value]] then call_method(real(value, "`#{name}`"), name == :Float ? :to_f : :to_i, [])
        in [_, [value]] if name != :bool then Element::NUMBERS[name.name]&.then { cast(_1, value) }
        else nil
        end
      end

      def cast(element, value)
        @function.use(element)
        value = rounded(real(value, "`#{element.name}`"), :to_i) if element.type.integer?
        element.read(Slot.new(stored(element, value)))
      end
    end
  end
end
