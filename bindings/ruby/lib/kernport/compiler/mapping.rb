# frozen_string_literal: true

module Kernport
  module Compiler
    # Kernport.map, worked out for operands of some types and shapes.
    class Mapping
      BLOCK = 256
      # A result of this size has several elements for each thread.
      LARGE = 1 << 20

      class << self
        def run(operands, block, dtype, options)
          definition = Definition.of(block)
          inputs = Inputs.new([operands.size, dtype, (options unless options.empty?)])
          operands.each { inputs.add_operand(_1) }
          inputs.add_captured(block, definition)
          plan = definition.plan(inputs.key) { work_out(definition, operands, block, dtype, options) }
          plan.offer_repeat(definition, operands, block, dtype) if Entry::COMPILED && options.empty?
          plan.run(inputs.arguments)
        end

        private

        # Shapes that broadcast alike share a build.
        def work_out(definition, operands, block, dtype, options)
          layout = Broadcast.new(operands)
          inputs = Inputs.new([:map, options, dtype])
          layout.add_to(inputs)
          inputs.add_captured(block, definition)
          new(definition.build(inputs.key) { MapKernel.new(definition, _1) }, layout)
        end
      end

      def initialize(build, layout)
        @kernel = build.kernel
        @types = build.dtypes.map { DType.resolve(_1) }
        @several = build.several?
        @shape = layout.shape
        @extents = layout.inner_extents
        @size = layout.size
        per_block = @size < LARGE ? BLOCK : BLOCK * build.per_thread
        @sizes = { grid: (@size + per_block - 1) / per_block, block: BLOCK }.freeze
      end

      def run(arguments)
        arguments.unshift(*@extents) unless @extents.empty?
        results = @several ? @types.map { Kernport.empty(@shape, _1) } : Kernport.empty(@shape, @types[0])
        @several ? arguments.concat(results) : arguments << results
        @kernel.apply(arguments << @size, @sizes)
        results
      end

      # Lets the compiled entry make the next such call by itself. entry/maps.c has the fields.
      def offer_repeat(definition, operands, block, dtype)
        return if @repeat == false

        @repeat ||= repeat_for(operands.map { trait_of(_1, []) } + captured_traits(definition, block), dtype)
        definition.add_repeat(@repeat) if @repeat
      end

      private

      def repeat_for(traits, dtype)
        return false if @several || !traits.all? || dtype.is_a?(String) || dtype.is_a?(Array)

        [traits, dtype, @kernel, @extents, @types.first, @shape, @size, @sizes]
      end

      def captured_traits(definition, block)
        definition.captured(block).each_with_index.map do |value, index|
          definition.fixed?(index) && value.is_a?(Numeric) ? [value] : trait_of(value)
        end
      end

      # nil for a value that only Inputs can take apart.
      def trait_of(value, extents = nil)
        case value
        when Buffer then [value.type, value.shape, extents || value.shape]
        when Float, Integer then value.class if value.is_a?(Float) || value.bit_length < 64
        when Symbol, Module, nil then [value]
        end
      end
    end
  end
end
