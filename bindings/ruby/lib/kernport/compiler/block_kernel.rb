# frozen_string_literal: true

module Kernport
  module Compiler
    # One build of a RubyKernel. Its source is there before it is compiled.
    class BlockKernel
      attr_reader :source

      # The key has the tokens of the block's arguments, and then of what it captures.
      def initialize(definition, (_, options, *tokens))
        @program = Program.new(options || {})
        function, = Translator.settle(@program, definition.place) do |translator|
          parameters = Parameters.new(translator.function, tokens)
          given = definition.parameter_names.map { parameters.value(_1) }
          translator.call(parameters.closure(definition), given, wanted: false)
        end
        @source = @program.source("#{function.definition("__global__ void ruby_kernel")}\n", function).freeze
      end

      def kernel = @kernel ||= @program.compile(@source)["ruby_kernel"]
    end
  end
end
