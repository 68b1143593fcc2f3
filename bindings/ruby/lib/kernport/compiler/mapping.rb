# frozen_string_literal: true

module Kernport
  module Compiler
    # Kernport.map.
    module Mapping
      BLOCK = 256
      # A result of this size has several elements for each thread.
      LARGE = 1 << 20

      def self.run(operands, block, dtype, options)
        definition = Definition.of(block)
        layout = Broadcast.new(operands.map { Inputs.on_device(_1) })
        inputs = Inputs.new(:map, options.empty? ? nil : options, dtype)
        layout.add_to(inputs)
        inputs.add_captured(block, definition)
        launch(definition.build(inputs.key) { MapKernel.new(definition, _1) }, layout, inputs.arguments)
      end

      def self.launch(build, layout, arguments)
        results = build.dtypes.map { Kernport.empty(layout.shape, _1) }
        size = layout.size
        per_block = size < LARGE ? BLOCK : BLOCK * build.per_thread
        build.kernel.call(*arguments.concat(results) << size, grid: (size + per_block - 1) / per_block, block: BLOCK)
        build.several? ? results : results.first
      end
    end
  end
end
