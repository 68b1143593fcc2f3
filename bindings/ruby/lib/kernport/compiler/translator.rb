# frozen_string_literal: true

module Kernport
  module Compiler
    # One pass over a block, which writes a Function. Its modules have a method +translate_KIND+ for each kind of Node.
    class Translator
      [Variables, Branches, Loops, Iterations, Calls, Assignments, Indexing, Arithmetic, Comparisons, NumberMethods,
       IntegerMethods, Prelude, MathFunctions, CudaFunctions, DeviceFunctions].each { include _1 }

      # Yields new Translators until one has widened no variable. Gives that one's Function, and the block's value.
      def self.settle(program, place)
        types = {}
        loop do
          translator = new(program, place, types)
          value = yield translator
          return [translator.function, value] unless translator.widened
        end
      end

      attr_reader :function, :widened
      # How many loops it has written.
      attr_reader :loops
      # What +global_id+ is, in a block that is given elements; or true if it has none.
      attr_writer :element_index

      def initialize(program, place, types)
        @program = program
        @place = place
        @types = types
        @function = Function.new
        @assigned = []
        @calls = []
        @running = []
        @jumps = {}
        @loops = 0
      end

      # Writes out a Closure for these values.
      def call(closure, given, wanted: true) = run(closure, given, wanted)

      def emit(text) = @function.add(text, @place)
      def refuse(message) = @place.refuse(message)
      public :write, :hold

      private

      # A node's value is computed only if it is +wanted+.
      def translate(node, wanted)
        at(node) do
          @wanted = wanted
          send(:"translate_#{node.kind}", *node.parts)
        end
      end

      def value_of(node) = translate(node, true)

      def at(node)
        outer = [@node, @place]
        @node = node
        @place = node.place
        yield.tap { @node, @place = outer }
      end

      def nest(head, &) = @function.nest(head, @place) { region(&) }

      def translate_sequence(nodes)
        wanted = @wanted
        nodes.reduce(NIL_VALUE) { |_, node| translate(node, wanted && node.equal?(nodes.last)) }
      end

      def translate_literal(object)
        return object ? Opaque.new(object.inspect, object) : NIL_VALUE if object.nil? || object.is_a?(Symbol)

        Value.of(object)
      end

      def translate_list(items) = List.new(operands(items))
      def translate_keywords(pairs) = Fields.new(pairs.keys.zip(operands(pairs.values)).to_h)

      def translate_range(from, to, exclusive)
        ends = operands([*from, *to]).map { real(_1, "a Range") }
        Span.new(from && ends.first, to && ends.last, exclusive)
      end

      # Each gives the value, if it is of that kind. +what+ needs it.
      def number(value, what) = expect(value, :number?, "#{what} needs a number")
      def real(value, what) = expect(value, :real?, "#{what} needs an Integer or a Float")
      def integer(value, what) = expect(value, :integer?, "#{what} needs an Integer")

      def expect(value, question, need)
        value.is_a?(Value) && value.type.public_send(question) ? value : refuse("#{need}, got #{value.phrase}")
      end

      def constant(value, what)
        integer(value, what).constant or refuse("#{what} must be known when the kernel is built")
      end
    end
  end
end
