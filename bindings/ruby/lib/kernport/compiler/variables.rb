# frozen_string_literal: true

module Kernport
  module Compiler
    # The variables of one run of a block, by name. The outermost has what the block has captured.
    Scope = Struct.new(:definition, :captured, :variables, :parent) do
      def inside(block) = Scope.new(definition, captured, block.locals.to_h { [_1, nil] }, self)
      def owner(name) = variables&.key?(name) ? self : parent&.owner(name)
    end

    # Variables and their types, for the Translator.
    #
    # An assignment in the same run of statements as a variable's first makes a new C++ variable, so a name may
    # change its type there. One in a branch or a loop widens the variable, and the block is then translated again.
    module Variables
      # Either +name+ and +key+, for a C++ variable, or +value+, for one that exists only while it is compiled.
      class Variable
        attr_accessor :name, :key, :value, :region
      end

      private

      def translate_captured(name) = @scope.captured.fetch(name)

      def translate_variable(name)
        variable = @scope.owner(name)&.variables&.fetch(name)
        unless variable && assigned?(variable)
          refuse("`#{name}` may still be nil here. Give it a value before the branch or the loop.")
        end
        read(variable)
      end

      def read(variable) = variable.value || Value.new(variable.name, @types.fetch(variable.key))

      def assign_variable(node, value)
        name = node.parts.first
        variables = @scope.owner(name).variables
        old = variables[name]
        variable = renews?(old, value) ? new_variable(node, value) : old
        store(variable, value, "`#{name}`") unless variable.value && !variable.equal?(old)
        @assigned &&= @assigned | [variables[name] = variable]
        read(variable)
      end

      def renews?(old, value)
        old.nil? || old.region.equal?(@region) || (!assigned?(old) && !(value.is_a?(Value) && old.name))
      end

      def new_variable(node, value)
        name = node.parts.first
        is_fixed = !value.is_a?(Value) || (value.constant && @scope.definition.assigned_once?(name))
        variable = is_fixed ? Variable.new.tap { _1.value = hold(value) } : declare(name, node)
        variable.tap { _1.region = @region }
      end

      # +origin+ tells it from the others, in each pass.
      def declare(wish, *origin)
        Variable.new.tap do |variable|
          variable.key = [*@calls, *origin]
          variable.name = @function.declare(wish) { "#{@types.fetch(variable.key, Type::BOOL).code} #{_1}" }
        end
      end

      def store(variable, value, what)
        old = variable.value || @types[variable.key]
        type = (old ? old.or(value.type) : value.type) if variable.name && value.is_a?(Value)
        refuse("#{what} cannot be #{old&.phrase || "a number"} on one path and #{value.phrase} on another") unless type
        widen(variable.key, old, type)
        emit("#{variable.name} = #{value.as(@types[variable.key])};")
      end

      # A width that grows at all may grow for ever.
      def widen(key, old, type)
        return if type == old

        @widened ||= !old.nil?
        @types[key] = old && type.width && old.width && type.width > old.width ? type.with_width(Type::ANY_WIDTH) : type
      end

      # A copy that later statements cannot change.
      def hold(value, at: nil)
        value.map_values do |each|
          next each unless each.constant.nil?

          temporary(each.code, each.type, at:)
        end
      end

      def temporary(code, type, at: nil)
        name = @function.declare("t") { "#{type.code} #{_1}" }
        @function.add("#{name} = #{code};", @place, at: at || @function.position)
        Value.new(name, type)
      end

      # For a value that is written out more than once.
      def simple(value) = value.code.match?(/\A\w+\z/) ? value : hold(value)

      # Translates them in order. One is held if those after it have statements.
      def operands(nodes)
        done = nodes.map { [value_of(_1), @function.position] }
        last = @function.position
        done.reverse.map { |value, at| at < last ? hold(value, at:) : value }.reverse
      end

      # +@assigned+ has the variables that are assigned on every path to here. It is nil where none leads.
      def assigned?(variable) = @assigned.nil? || @assigned.include?(variable)
      def merge(paths) = @assigned = paths.compact.reduce(:&)

      # For statements that may not run, or run again.
      def region
        outer = @region
        @region = Object.new
        yield.tap { @region = outer }
      end
    end
  end
end
