# frozen_string_literal: true

module Kernport
  # A Buffer's arithmetic. Each operator is a Kernport.map, so it takes a buffer, an Array or a number, broadcasts, and
  # gives a new buffer. +==+ compares the objects, and {#eq} the elements.
  module BufferOperators
    # What a number on the left of an operator becomes.
    #
    # @api private
    class LeftOperand
      include BufferOperators

      def initialize(number)
        @number = number
      end

      private

      def operand = @number
    end

    # @return [Buffer] the sums
    def +(other) = Kernport.map(operand, other) { |x, y| x + y }

    # @return [Buffer] the differences
    def -(other) = Kernport.map(operand, other) { |x, y| x - y }

    # @return [Buffer] the products
    def *(other) = Kernport.map(operand, other) { |x, y| x * y }

    # @return [Buffer] the quotients, which for integers are rounded down
    def /(other) = Kernport.map(operand, other) { |x, y| x / y }

    # @return [Buffer] the remainders, with the divisor's sign
    def %(other) = Kernport.map(operand, other) { |x, y| x % y }

    # @return [Buffer] the powers
    def **(other) = other.eql?(2) ? Kernport.map(operand) { |x| x * x } : Kernport.map(operand, other) { |x, y| x**y }

    # @return [Buffer] the elements with the other sign
    def -@ = Kernport.map(operand) { |x| -x } # rubocop:disable Style/SymbolProc

    # @return [Buffer] of bools
    def <(other) = Kernport.map(operand, other) { |x, y| x < y }

    # @return [Buffer] of bools
    def <=(other) = Kernport.map(operand, other) { |x, y| x <= y }

    # @return [Buffer] of bools
    def >(other) = Kernport.map(operand, other) { |x, y| x > y }

    # @return [Buffer] of bools
    def >=(other) = Kernport.map(operand, other) { |x, y| x >= y }

    # @return [Buffer] of bools: where the elements are equal
    def eq(other) = Kernport.map(operand, other) { |x, y| x == y }

    # @return [Buffer] of bools: where they differ
    def ne(other) = Kernport.map(operand, other) { |x, y| x != y }

    # @return [Buffer] of bools or of integers
    def &(other) = Kernport.map(operand, other) { |x, y| x & y }

    # @return [Buffer] of bools or of integers
    def |(other) = Kernport.map(operand, other) { |x, y| x | y }

    # @return [Buffer] of bools or of integers
    def ^(other) = Kernport.map(operand, other) { |x, y| x ^ y }

    # Lets a number stand on the left: +2 * buffer+.
    #
    # @return [Array]
    def coerce(number) = [LeftOperand.new(number), self]

    private

    def operand = self
  end
end
