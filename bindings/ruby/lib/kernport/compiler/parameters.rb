# frozen_string_literal: true

module Kernport
  module Compiler
    # Reads the key of Inputs back as values, and declares a parameter for each of the arguments.
    class Parameters
      LEAVES = { float: Type::FLOAT, signed: Type::INTEGER, unsigned: Type::UNSIGNED, bool: Type::BOOL }.freeze
      # No device has 2**40 elements in a buffer.
      EXTENT = Type.natural(40)

      def initialize(function, tokens)
        @function = function
        @tokens = tokens.dup
        @storages = []
      end

      def token = @tokens.shift
      def token?(expected) = @tokens.first == expected && token
      def written? = @storages.any?(&:written)

      # The next value, whose parameters are named after +name+.
      def value(name)
        first = token
        return array(name, *first.divmod(Inputs::RANKS)) if first.is_a?(Integer)

        LEAVES.key?(first) ? number(name, LEAVES[first]) : send(:"take_#{first}", name)
      end

      # A block of that definition, with the next values as those that it captures.
      def closure(definition)
        Closure.new(definition.block, Scope.new(definition, definition.names.to_h { [_1, value(_1)] }))
      end

      def number(name, type) = Value.new(@function.parameter(name) { type.code }, type)

      # +code+ is a dtype's.
      def storage(name, code)
        element = element_of(code)
        storage = Storage.new(nil, element).tap { @storages << _1 }
        own = @function.parameter(name) { "#{"const " unless storage.written}#{element&.pointee || "void"}*" }
        storage.code = element&.pointee == "void" ? "((#{element.code}*)#{own})" : own
        storage
      end

      private

      def element_of(code) = Element.of(DType.of_code(code).description)&.tap { @function.use(_1) }

      def array(name, code, rank)
        own = storage(name, code)
        own.extents = Array.new(rank) { number("#{name}_size#{_1 if rank > 1}", EXTENT) }
        own.element ? View.new(own, own.extents) : Opaque.new("a buffer of #{DType.of_code(code)}")
      end

      def take_lambda(_name) = closure(token)
      def take_other(_name) = Opaque.new("a #{token}")
      def take_fields(name) = Fields.new(token.to_h { [_1.to_s.to_sym, value("#{name}_#{_1}")] })

      def take_fixed(_name)
        object = token
        return NIL_VALUE if object.nil?

        [Integer, Float, Complex].include?(object.class) ? Value.of(object) : Opaque.new(object.inspect, object)
      end

      def take_scalar(name)
        element = element_of(token)
        element.read(Slot.new(@function.parameter(name) { element.code }))
      end

      def take_complex(name)
        parts = %w[real imag].map { number("#{name}_#{_1}", Type::FLOAT).code }
        Value.new("#{Type::COMPLEX.code}{#{parts.join(", ")}}", Type::COMPLEX)
      end

      def take_range(name)
        exclusive = token
        Span.new(*%w[begin end].map { value("#{name}_#{_1}") }.map { _1 unless _1 == NIL_VALUE }, exclusive)
      end
    end
  end
end
