# frozen_string_literal: true

module Kernport
  module Compiler
    # NumPy's broadcasting of the operands of a map. Neighbouring axes that the same operands have are joined, and an
    # operand's mask has a bit for each joined axis that it has.
    class Broadcast
      attr_reader :shape

      def initialize(operands)
        @operands = operands
        @codes, @shapes = operands.map { layout_of(_1) }.transpose
        given = @shapes.to_a.compact
        raise ArgumentError, "map needs a buffer, an Array or a Range" if given.empty?

        rank = given.map(&:size).max
        axes = @shapes.map { ([1] * (rank - _1.to_a.size)) + _1.to_a }.transpose
        @shape = axes.map { common(_1) }.freeze
        given.all?(@shape) ? keep_whole : join(axes)
      end

      def size = @shape.reduce(1, :*)

      # Of the joined axes but the first.
      def inner_extents = @extents.drop(1)

      # The tokens for the number of operands and of joined axes, and then for each operand.
      def add_to(inputs)
        inputs.key << @operands.size << @extents.size
        @operands.each_with_index do |operand, index|
          @shapes[index] ? inputs.key.push(:elements, @masks[index], @codes[index]) : inputs.add(operand)
        end
      end

      private

      def layout_of(operand)
        return Inputs.layout_of(operand) if Inputs.array?(operand)
        return [nil, nil] unless operand.is_a?(Range)
        return [nil, [operand.size]] if operand.begin.is_a?(Integer) && operand.end.is_a?(Integer)

        raise ArgumentError, "map needs a Range of Integers with both ends, got #{operand.inspect}"
      end

      def keep_whole
        @extents = [size]
        @masks = [1] * @operands.size
      end

      def join(axes)
        groups = axes.zip(@shape).reject { _2 == 1 }.chunk { |sizes, _| sizes.map { _1 != 1 } }.to_a
        @extents = groups.map { |_, group| group.map(&:last).reduce(:*) }
        @masks = @operands.each_index.map do |index|
          groups.each_with_index.sum { |(has, _), axis| has[index] ? 1 << axis : 0 }
        end
      end

      def common(sizes)
        others = sizes.uniq - [1]
        return others.first || 1 if others.size <= 1

        raise ArgumentError, "the shapes #{@shapes.compact.map(&:inspect).join(" and ")} cannot be broadcast together"
      end
    end
  end
end
