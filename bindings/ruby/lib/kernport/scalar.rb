# frozen_string_literal: true

module Kernport
  # A number with a dtype, for a parameter whose type a code image does not tell.
  class Scalar
    # @return [Numeric, Boolean]
    attr_reader :value

    # @api private
    attr_reader :type

    # @param dtype [Symbol, String] such as +:int32+
    def initialize(value, dtype)
      @value = value
      @type = DType.resolve(dtype)
      return if @type.number? && [Integer, Float, Rational, TrueClass, FalseClass].include?(value.class)

      raise Native.refusal("scalar", value.inspect, dtype)
    end

    # @return [Symbol]
    def dtype = type.public_form

    # @return [String]
    def inspect = "#<Kernport::Scalar #{value} #{dtype}>"
  end
end
