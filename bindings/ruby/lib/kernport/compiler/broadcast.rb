# frozen_string_literal: true

module Kernport
  module Compiler
    # NumPy's broadcasting of the operands of a map. Neighbouring axes that the same operands have are joined, and an
    # operand's mask has a bit for each joined axis that it has.
    class Broadcast
      attr_reader :shape

      def initialize(operands)
        @operands = operands
        @shapes = operands.map { _1.is_a?(Buffer) ? _1.shape : shape_of(_1) }
        @shape = @shapes.find(&:itself) or raise ArgumentError, "map needs a buffer, an Array or a Range"
        join_axes unless @shapes.all? { _1.nil? || _1 == @shape }
      end

      def size = @shape.reduce(1, :*)

      # The number of operands, the joined axes but the first, and then each operand.
      def add_to(inputs)
        inputs.key << @operands.size << (@extents ? @extents.size : 1)
        inputs.arguments.concat(@extents.drop(1)) if @extents
        @operands.each_with_index do |operand, index|
          next inputs.add(operand) unless @shapes[index]

          is_buffer = operand.is_a?(Buffer)
          inputs.key << :elements << (@masks ? @masks[index] : 1) << (operand.type.code if is_buffer)
          inputs.arguments << (is_buffer ? operand : operand.begin)
        end
      end

      private

      def shape_of(operand)
        return unless operand.is_a?(Range)
        return [operand.size] if operand.begin.is_a?(Integer) && operand.end.is_a?(Integer)

        raise ArgumentError, "map needs a Range of Integers with both ends, got #{operand.inspect}"
      end

      def join_axes
        rank = @shapes.compact.map(&:size).max
        axes = @shapes.map { ([1] * (rank - _1.to_a.size)) + _1.to_a }.transpose
        @shape = axes.map { common(_1) }
        groups = axes.zip(@shape).reject { _2 == 1 }.chunk { |sizes, _| sizes.map { _1 != 1 } }.to_a
        @extents = groups.map { |_, group| group.map(&:last).reduce(:*) }
        @masks = @operands.each_index.map { |index| groups.each_with_index.sum { |(has, _), axis| has[index] ? 1 << axis : 0 } }
      end

      def common(sizes)
        others = sizes.uniq - [1]
        return others.first || 1 if others.size <= 1

        raise ArgumentError, "the shapes #{@shapes.compact.map(&:inspect).join(" and ")} cannot be broadcast together"
      end
    end
  end
end
