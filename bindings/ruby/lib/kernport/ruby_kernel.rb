# frozen_string_literal: true

module Kernport
  # A kernel that is written as a Ruby block: see Kernport.kernel. It has one build for each set of types that it is
  # called with, and reads the variables that the block has captured at each call.
  class RubyKernel
    # @api private
    def initialize(block, options)
      @block = block
      @definition = Compiler::Definition.of(block)
      @options = options.empty? ? nil : Compiler::Program.settled(options)
    end

    # Takes the block's arguments, by position or by name, and the options of {Kernel#call}.
    #
    # @raise [CompileError] with the Ruby file and line, for what a kernel cannot do
    # @return [nil]
    def call(*arguments, **named) = forward(arguments, named) { |build, all| build.kernel.apply(all, named) }

    # As {Kernel#bind}. The launch keeps the values that are captured now.
    #
    # @return [BoundLaunch]
    def bind(*arguments, **named) = forward(arguments, named) { |build, all| build.kernel.bind(*all, **named) }

    # As {Kernel#tune}.
    #
    # @return [BoundLaunch]
    def tune(*arguments, **named) = forward(arguments, named) { |build, all| build.kernel.tune(*all, **named) }

    # As {Kernel#check}. Its findings have the Ruby file and line.
    #
    # @return [CheckReport]
    def check(*arguments, **named) = forward(arguments, named) { |build, all| build.kernel.check(*all, **named) }

    # As {Kernel#checker}.
    #
    # @return [Proc]
    def checker(*kinds)
      lambda do |*arguments, **named|
        forward(arguments, named) { |build, all| build.kernel.checker(*kinds).call(*all, **named) }
      end
    end

    # @return [String] the CUDA C++ for these arguments; with none, that of the latest call
    def source(*arguments, **named)
      return @latest.source if @latest && arguments.empty? && named.empty?

      forward(arguments, named) { |build, _| build.source }
    end

    # @return [Array<Array<Symbol>>] as {Kernel#parameters}
    def parameters = @definition.parameter_names.map { [:req, _1] } + ParameterList.options(false)

    # @return [String]
    def inspect
      "#<Kernport::RubyKernel (#{@definition.parameter_names.join(", ")}) at #{@definition.place.to_a.join(":")}>"
    end

    private

    def marshal_dump = [Compiler::SavedBlock.of(@block), @options]
    def marshal_load((block, options)) = initialize(block, options || {})

    # Takes the arguments out of +named+, and yields the build with the arguments of its kernel.
    def forward(arguments, named)
      inputs = Compiler::Inputs.new([:kernel, @options])
      arguments = in_order(arguments, named) unless arguments.size == @definition.parameter_names.size
      arguments.each { inputs.add(_1) }
      inputs.add_captured(@block, @definition)
      build = @definition.build(inputs.key) { Compiler::BlockKernel.new(@definition, _1) }
      @latest = build unless frozen?
      yield build, inputs.arguments
    end

    def in_order(arguments, named)
      names = @definition.parameter_names
      rest = names.drop(arguments.size)
      missing = rest - (named.keys - [:stream, *LaunchOptions::NAMES])
      return arguments + rest.map { named.delete(_1) } if missing.empty? && rest.any?

      count = "#{names.size} argument#{"s" unless names.size == 1}"
      lack = "; #{missing.first} is missing" if missing.any?
      raise ArgumentError, "#{inspect} takes #{count}, got #{arguments.size}#{lack}"
    end
  end
end
