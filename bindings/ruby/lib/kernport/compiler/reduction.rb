# frozen_string_literal: true

module Kernport
  module Compiler
    # One call of Kernport.reduce. The buffer is taken as of the shape [outer, length, inner].
    class Reduction
      BLOCK = 256
      TILE = 4096
      SHORTEST_ROW = 128
      ENOUGH_BLOCKS = 4096
      ENOUGH_THREADS = 1 << 18

      def initialize(buffer, axis)
        @buffer = Inputs.on_device(buffer)
        raise ArgumentError, "reduce needs a buffer or an Array, got #{buffer.inspect}" unless @buffer.is_a?(Buffer)

        @outer = @inner = 1
        @length = @buffer.size
        split(@buffer.shape, axis) if axis
        @by_rows = @inner == 1 && @length >= SHORTEST_ROW
      end

      def run(initial, block, map, options)
        definition = Definition.of(block)
        inputs = Inputs.new([:reduce, options, @by_rows ? :reduce_rows : :reduce_columns, @buffer.type.code])
        inputs.arguments << @buffer
        inputs.add(initial)
        inputs.add_captured(block, definition)
        inputs.add(map)
        build = definition.build(inputs.key) do |key|
          ReductionKernels.new(definition, key).tap { AnyOrder.check(block, _1.dtype) }
        end
        totals = totals_from(build, inputs.arguments)
        @shape ? totals : totals.item.tap { totals.free }
      end

      private

      def split(shape, axis)
        unless axis.is_a?(Integer) && axis.between?(-shape.size, shape.size - 1)
          raise ArgumentError, "a buffer of shape #{shape} has no axis #{axis.inspect}"
        end

        axis %= shape.size
        @outer, @length, @inner = [shape.take(axis), [shape[axis]], shape.drop(axis + 1)].map { _1.reduce(1, :*) }
        @shape = shape.take(axis) + shape.drop(axis + 1)
      end

      # Each launch makes the axis shorter, until there is one total.
      def totals_from(build, arguments, length = @length, earlier = nil)
        parts = parts_of(length)
        count = @outer * parts * @inner
        totals = Kernport.empty(parts == 1 ? @shape || 1 : count, build.dtype)
        grid = @by_rows ? count : (count + BLOCK - 1) / BLOCK
        kernel, *given = earlier ? [build.later, *arguments, earlier] : [build.first, *arguments]
        kernel.apply(given.push(totals, @outer, length, @inner, parts), { grid:, block: BLOCK })
        earlier&.free
        parts == 1 ? totals : totals_from(build, arguments, parts, totals)
      end

      def parts_of(length)
        totals = [@outer * @inner, 1].max
        enough, shortest = @by_rows ? [ENOUGH_BLOCKS, 2 * TILE] : [ENOUGH_THREADS, 64]
        [enough / totals, length / shortest].min.clamp(1..)
      end
    end
  end
end
