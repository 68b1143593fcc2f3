# frozen_string_literal: true

module Kernport
  module Compiler
    # A block with the values that it had captured, as Marshal keeps it.
    SavedBlock = Struct.new(:text, :captured) do
      def self.of(block)
        definition = Definition.of(block)
        values = definition.captured(block).map { _1.is_a?(Proc) ? of(_1) : _1 }
        new(definition.text, definition.names.zip(values).to_h)
      end

      def definition = @definition ||= Definition.new(text)

      private

      def marshal_dump = [1, text.text, text.outer_variables, *text.place, captured]

      def marshal_load((format, source, outer, file, line, values))
        raise LibraryError, "the kernel was saved in format #{format}, by a later Kernport" unless format == 1

        initialize(BlockText.new(source, outer, Place.new(file, line)), values)
      end
    end

    # All that the blocks from one place in a program have in common: their code, and the names that they capture.
    class Definition
      @known = {}.compare_by_identity

      class << self
        # Each by its blocks' instructions.
        attr_reader :known

        # +block+ is a Proc or a SavedBlock.
        def of(block)
          return block.definition if block.is_a?(SavedBlock)
          raise CompileError, "kernels in Ruby need CRuby, and this is #{RUBY_ENGINE}" unless defined?(RubyVM)

          sequence = RubyVM::InstructionSequence.of(block) or return of_symbol(block)
          @known[sequence] || Compiler.remember(@known, sequence) { of_sequence(block, sequence) }
        end

        private

        def of_sequence(block, sequence)
          return of_symbol(block) unless sequence.to_a[9] == :block

          new(TextFinder.new(block, sequence).find, block.binding.eval("::Module.nesting"))
        end

        def of_symbol(block)
          name = block.inspect[/\(&:(\S+)\)/, 1] or raise CompileError, "a kernel needs a block or a lambda that is " \
                                                                        "written out, got #{block.inspect}"
          text = name.match?(/\A[a-z]|@\z/) && !%w[gcd lcm].include?(name) ? "|x| x.#{name}" : "|x, y| x.#{name}(y)"
          @known[name.to_sym] ||= new(BlockText.new("proc { #{text} }", [], Place.new("&:#{name}", 1)))
        end
      end

      attr_reader :text, :block, :names

      def initialize(text, nesting = [])
        @text = text
        @nesting = nesting
        @reader = Reader.new(text)
        @block = @reader.whole_block
        @names = @reader.captured.keys
        @constants = @names.grep(/\A\p{Upper}/).to_h { [_1, _1.to_s.split("::").map(&:to_sym)] }
        @has_only_locals = @constants.empty? && @names.none?(/\A@/)
        sizes = shared_sizes(@block)
        @fixed = @names.map { @constants.key?(_1) || sizes.include?(_1) }
        @builds = {}
        @plans = {}
        @repeats = []
      end

      def place = text.place
      def parameter_names = @parameter_names ||= block.parameters.map { _1.kind == :variable ? _1.parts.first : :part }

      # What has been built of it for a key of Inputs. The block builds that, the first time.
      def build(key, &) = @builds[key] || Compiler.remember(@builds, key, &)

      # As +build+, for a Mapping or a Reduction. These are apart, since each shape has its own.
      def plan(key, &) = @plans[key] || Compiler.remember(@plans, key, &)

      # For the compiled entry, which tries the latest few.
      def add_repeat(repeat) = @repeats = [repeat, *@repeats.reject { _1.eql?(repeat) }.first(7)]

      def assigned_once?(name) = @reader.assignments[name] == 1

      # Whether a number of that name's index goes into the code, and not into an argument.
      def fixed?(index) = @fixed[index]

      # The value that each of the names has now, for one of its blocks.
      def captured(block)
        return @names if @names.empty?
        return block.captured.values_at(*@names) if block.is_a?(SavedBlock)

        scope = block.binding
        return @names.map { scope.local_variable_get(_1) } if @has_only_locals

        @names.map do |name|
          next constant(name) if @constants.key?(name)

          name.start_with?("@") ? scope.receiver.instance_variable_get(name) : scope.local_variable_get(name)
        end
      end

      private

      def constant(name)
        path = @constants[name]
        scope = @nesting.find { _1.const_defined?(path.first, false) } || @nesting.first || Object
        path.each { scope = scope.const_get(_1) }
        scope
      rescue NameError => e
        @reader.captured[name].refuse(e.message.lines.first.chomp)
      end

      # The captured names that the sizes of shared arrays are made of.
      def shared_sizes(part, inside: false)
        case part
        when Array, Block then part.to_a.flat_map { shared_sizes(_1, inside:) }
        when Node
          return part.parts if inside && part.kind == :captured

          shared_sizes(part.parts, inside: inside || part.call?(:shared))
        else []
        end
      end
    end
  end
end
