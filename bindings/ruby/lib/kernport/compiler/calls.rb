# frozen_string_literal: true

module Kernport
  module Compiler
    # Calls of lambdas, and of the methods of all but numbers, for the Translator.
    module Calls
      private

      def translate_lambda(block) = Closure.new(block, @scope)

      def translate_call(receiver, name, given, block)
        wanted = @wanted
        return global_id(name) if receiver&.call?(:global_id) && Record::AXES.take(3).include?(name)

        values = operands([*receiver, *given])
        receiver &&= values.shift
        block ? call_with_block(receiver, name, values, block) : call_without_block(receiver, name, values, wanted)
      end

      def call_without_block(receiver, name, given, wanted)
        return call_lambda(receiver, given, wanted) if receiver.is_a?(Closure) && %i[call [] yield].include?(name)

        receiver ? call_method(receiver, name, given) : call_function(name, given, wanted)
      end

      def call_lambda(closure, given, wanted)
        refuse("a kernel's lambda cannot call itself") if @running.any? { _1.equal?(closure.block) }
        takes("the lambda", given, closure.block.parameters.size) if closure.block.lambda
        @calls.push(@node)
        jumping(break: nil, return: nil) { run(closure, given, wanted) }.tap { @calls.pop }
      end

      # Writes a block's body out here.
      def run(closure, given, wanted)
        block = closure.block
        finish = junction(block.body, wanted)
        inside(closure) do
          bind(block, given)
          targets = block.lambda ? { next: finish, return: finish, break: finish } : { next: finish }
          value = jumping(targets) { translate(block.body, wanted) }
          next value unless finish.label

          at(block.body.parts.first.last || block.body) { arrive(finish, value) }
          land(finish)
        end
      end

      def inside(closure, &)
        outer = @scope
        @scope = closure.scope.inside(closure.block)
        @running.push(closure.block)
        region(&).tap do
          @running.pop
          @scope = outer
        end
      end

      def bind(block, given)
        given = given.first.items if given.first.is_a?(List) && given.size == 1 && block.parameters.size > 1
        block.parameters.zip(given) { |parameter, value| assign(parameter, value || NIL_VALUE) }
      end

      def call_method(receiver, name, given)
        result = case receiver
                 when Value then value_method(receiver, name, given)
                 when View then view_method(receiver, name, given)
                 when List then list_method(receiver, name, given)
                 when Span then span_method(receiver, name, given)
                 when Fields then fields_method(receiver, name, given)
                 when Opaque then opaque_method(receiver, name, given)
                 end
        result || unknown(receiver, name, with_arguments(given.size))
      end

      def with_arguments(count) = count.zero? ? "" : " with #{count} argument#{"s" if count > 1}"

      def value_method(value, ...) = value.type.is_a?(Record) ? record_method(value, ...) : number_method(value, ...)

      def opaque_method(receiver, name, given)
        return math(name, given) if receiver.object == Math
        return integer_root(given) if receiver.object == Integer && name == :sqrt

        operate(name, receiver, given.first) if Arithmetic::OPERATORS.key?(name) && given.size == 1
      end

      def fields_method(fields, name, given)
        name, = given.map { _1.object if _1.is_a?(Opaque) } if name == :[]
        fields.by_name[name]
      end

      def list_method(list, name, given)
        items = list.items
        case [name, given]
        in [:size | :length, []] then Value.of(items.size)
        in [:first | :last, []] then items.public_send(name) || NIL_VALUE
        in [:[], [Value => at]] then items[constant(at, "an index of an Array that is written out")] || NIL_VALUE
        in [:min | :max, []] unless items.empty? then items.reduce { |one, other| extreme(name, one, other) }
        in [:sum, []] then items.reduce { |one, other| operate(:+, one, other) } || ZERO
        else nil
        end
      end

      def span_method(span, name, given)
        case [name, given]
        in [:each, []] then span
        in [:sum, _] then sum(span, given, nil)
        in [:inject | :reduce, _] then inject_operator(span, given)
        in [:step | :%, [step]] unless span.step then Span.new(span.from, span.to, span.exclusive, step)
        in [:cover? | :include? | :===, [item]] unless span.step then cover(span, item)
        in [:begin | :end, []] then (name == :begin ? span.from : span.to) || NIL_VALUE
        else nil
        end
      end

      def unknown(receiver, name, how = "")
        refuse("a kernel cannot call `#{name}`#{how}#{" on #{receiver.phrase}" if receiver}")
      end

      def takes(name, given, counts)
        return if Array(counts).include?(given.size)

        refuse("#{name.is_a?(Symbol) ? "`#{name}`" : name} takes #{Array(counts).join(" or ")} " \
               "argument#{"s" unless counts == 1} in a kernel, got #{given.size}")
      end
    end
  end
end
