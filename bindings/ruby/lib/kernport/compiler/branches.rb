# frozen_string_literal: true

module Kernport
  module Compiler
    # Conditions, +if+ and +case+, for the Translator.
    module Branches
      # Where several paths meet. If its value is +wanted+, each leaves that in +variables+.
      Junction = Struct.new(:origin, :wanted, :paths, :variables, :shape, :label)

      private

      def junction(origin, wanted) = Junction.new(origin, wanted, [], {})

      # Ends a path at a junction.
      def arrive(junction, value)
        return if @assigned.nil?

        junction.paths << @assigned
        return unless junction.wanted

        shape = leave(junction, value, [])
        return if (junction.shape ||= shape) == shape

        refuse("the paths give Arrays of different lengths, or an Array and a number")
      end

      # The keys of the variables that have the value, in Arrays as it is.
      def leave(junction, value, path)
        return value.items.each_with_index.map { |item, at| leave(junction, item, [*path, at]) } if value.is_a?(List)

        refuse("this needs a value on every path, and one gives #{value.phrase}") unless value.is_a?(Value)
        store(junction.variables[path] ||= declare("value", junction.origin, path), value, "the value")
        path.join(",")
      end

      def go_on_from(junction, shape = junction.shape, path = [])
        merge(junction.paths)
        if shape.is_a?(Array)
          return List.new(shape.each_with_index.map { |part, at| go_on_from(junction, part, [*path, at]) })
        end

        shape ? read(junction.variables.fetch(path)) : NIL_VALUE
      end

      def translate_if(test, body, other) = branch(@node, @wanted, -> { condition(test) }, body, other)

      # +test+ gives the code of the condition. Each of +bodies+ is a Node, a lambda or nil.
      def branch(origin, wanted, test, *bodies)
        code = test.call
        known = %w[true false].index(code) and return follow(bodies[known], wanted)

        join = junction(origin, wanted)
        before = @assigned
        ["if (#{code})", "else"].zip(bodies) do |head, body|
          @assigned = before
          body ? nest(head) { arrive(join, follow(body, wanted)) } : arrive(join, NIL_VALUE)
        end
        go_on_from(join)
      end

      def follow(body, wanted) = body.is_a?(Node) ? translate(body, wanted) : body&.call || NIL_VALUE

      def translate_case(subject, clauses)
        wanted = @wanted
        clause(subject && hold(value_of(subject)), clauses, wanted)
      end

      def clause(subject, node, wanted)
        return translate(node, wanted) unless node.kind == :when

        patterns, body, other = node.parts
        test = -> { at(node) { any_pattern(subject, patterns) } }
        branch(node, wanted, test, body, other && -> { clause(subject, other, wanted) })
      end

      def any_pattern(subject, (pattern, *rest))
        first = subject ? matches(subject, value_of(pattern)) : condition(pattern)
        rest.empty? ? first : short_circuit(first, "||") { any_pattern(subject, rest) }
      end

      def matches(subject, pattern)
        (pattern.is_a?(Span) ? cover(pattern, subject) : operate(:==, subject, pattern)).code
      end

      def translate_not(operand)
        code = condition(operand)
        %w[true false].include?(code) ? Value.of(code == "false") : Value.new("!#{code}", Type::BOOL)
      end

      def translate_and(left, right) = logic("&&", left, right)
      def translate_or(left, right) = logic("||", left, right)

      def logic(operator, left, right)
        return Value.new(condition(@node), Type::BOOL) unless @wanted

        first = value_of(left)
        unless first.is_a?(Value) && first.type.bool?
          return (truth(first) == "true") == (operator == "&&") ? value_of(right) : first
        end

        Value.new(short_circuit(first.code, operator) { boolean_after(operator, value_of(right)) }, Type::BOOL)
      end

      def boolean_after(operator, value)
        return truth(value) if @assigned.nil? || (value.is_a?(Value) && value.type.bool?)

        refuse("`#{operator}` would give either a Boolean or #{value.phrase} here. Use `if`, or `? :`.")
      end

      # The code for whether Ruby takes a node's value for true.
      def condition(node)
        at(node) do
          left, right = node.parts
          next condition(left.first) if node.kind == :sequence && left.size == 1
          next truth(value_of(node)) unless %i[and or].include?(node.kind)

          short_circuit(condition(left), node.kind == :and ? "&&" : "||") { condition(right) }
        end
      end

      def truth(value)
        return value.code if value.is_a?(Value) && value.type.bool?

        refuse("a condition cannot be #{value.phrase}") if value.is_a?(Span) || value == LOOP_VALUE
        (value != NIL_VALUE).to_s
      end

      # The block gives the code for the right side. If that has statements, they get an +if+ around them.
      def short_circuit(left, operator, &)
        before = @assigned
        start = @function.position
        right = region(&)
        @assigned = before
        return "(#{left} #{operator} #{right})" if @function.position == start

        held = temporary(left, Type::BOOL, at: start).code
        @function.add("if (#{"!" if operator == "||"}#{held}) {", @place, at: start + 1)
        emit("#{held} = #{right}; }")
        held
      end
    end
  end
end
