# frozen_string_literal: true

module Kernport
  module Compiler
    # Kernport.reduce, worked out for a buffer of some type and shape, which is taken as [outer, length, inner].
    class Reduction
      BLOCK = 256
      TILE = 4096
      SHORTEST_ROW = 128
      ENOUGH_BLOCKS = 4096
      ENOUGH_THREADS = 1 << 18

      # One launch, which makes the axis shorter. +shape+ is that of its totals.
      Pass = Struct.new(:kernel, :shape, :extents, :sizes)

      # +given+ has the initial value, the block, and the lambda of +map+.
      def self.run(array, axis, given, options)
        raise ArgumentError, "reduce needs a buffer or an Array, got #{array.inspect}" unless Inputs.array?(array)

        buffer = Inputs.on_device(array)
        definition = Definition.of(given[1])
        inputs = Inputs.new([:reduce, axis, (options unless options.empty?)])
        inputs.add_operand(buffer)
        add_given(inputs, definition, *given)
        definition.plan(inputs.key) { new(buffer, axis, definition, given, options) }.run(inputs.arguments)
      end

      def self.add_given(inputs, definition, initial, block, map)
        inputs.add(initial)
        inputs.add_captured(block, definition)
        inputs.add(map)
      end

      def initialize(buffer, axis, definition, given, options)
        @outer = @inner = 1
        @length = buffer.size
        split(buffer.shape, axis) if axis
        @by_rows = @inner == 1 && @length >= SHORTEST_ROW
        inputs = Inputs.new([:reduce, options, @by_rows ? :reduce_rows : :reduce_columns, buffer.type.code])
        Reduction.add_given(inputs, definition, *given)
        @build = definition.build(inputs.key) do |key|
          ReductionKernels.new(definition, key).tap { AnyOrder.check(given[1], _1.dtype) }
        end
        @type = DType.resolve(@build.dtype)
        *@early, @last = passes(@build.first, @length)
      end

      def run(arguments)
        earlier = @early.reduce(nil) { |parts, pass| launch(pass, arguments, parts, Kernport.empty(pass.shape, @type)) }
        return launch(@last, arguments, earlier, Kernport.empty(@shape, @type)) if @shape

        HostNumber.receive(@type) { launch(@last, arguments, earlier, _1) }
      end

      private

      def split(shape, axis)
        unless axis.is_a?(Integer) && axis.between?(-shape.size, shape.size - 1)
          raise ArgumentError, "a buffer of shape #{shape} has no axis #{axis.inspect}"
        end

        axis %= shape.size
        @outer, @length, @inner = [shape.take(axis), [shape[axis]], shape.drop(axis + 1)].map { _1.reduce(1, :*) }
        @shape = (shape.take(axis) + shape.drop(axis + 1)).freeze
      end

      def passes(kernel, length)
        parts = parts_of(length)
        count = @outer * parts * @inner
        sizes = { grid: @by_rows ? count : (count + BLOCK - 1) / BLOCK, block: BLOCK }
        [Pass.new(kernel, count, [@outer, length, @inner, parts], sizes), *(passes(@build.later, parts) if parts > 1)]
      end

      def parts_of(length)
        totals = [@outer * @inner, 1].max
        enough, shortest = @by_rows ? [ENOUGH_BLOCKS, 2 * TILE] : [ENOUGH_THREADS, 64]
        [enough / totals, length / shortest].min.clamp(1..)
      end

      def launch(pass, arguments, earlier, totals)
        pass.kernel.apply([*arguments, *(earlier && [earlier]), totals, *pass.extents], pass.sizes)
        earlier&.free
        totals
      end
    end
  end
end
