# frozen_string_literal: true

module Kernport
  module Compiler
    # Reads calls and their arguments, for the Reader.
    module CallReading
      private

      def read_vcall((_, name)) = name == "it" && implicit?(name) ? variable(:it) : call(nil, name)
      def read_fcall((_, name)) = call(nil, name)
      def read_command((_, name), given) = call(nil, name, given)
      def read_aref(receiver, given) = call(read(receiver), :[], given)
      def read_aref_field(receiver, given) = read_aref(receiver, given)
      def read_field(receiver, dot, name) = read_call(receiver, dot, name)
      def read_command_call(receiver, dot, name, given) = read_call(receiver, dot, name, given)

      def read_call(receiver, dot, name, given = nil)
        refuse("`&.`") if dot.is_a?(Array) && dot[1] == "&."
        call(read(receiver), name == :call ? name : name[1], given)
      end

      def read_method_add_arg(head, given) = call(*read(head).parts.take(2), given)

      def read_method_add_block(head, (_, variables, body))
        receiver, name, given = read(head).parts
        block = block(variables&.at(1), variables&.at(2), body, name == :lambda)
        return node(:lambda, block) if receiver.nil? && %i[lambda proc].include?(name)

        node(:call, receiver, name, given, block)
      end

      def read_unary(operator, operand)
        %i[! not].include?(operator) ? node(:not, read(operand)) : call(read(operand), operator)
      end

      def read_binary(left, operator, right)
        kind = { "&&": :and, and: :and, "||": :or, or: :or }[operator]
        kind ? node(kind, read(left), read(right)) : node(:call, read(left), operator, [read(right)], nil)
      end

      def call(receiver, name, given = nil) = node(:call, receiver, name.to_sym, arguments(given), nil)

      def arguments(given)
        case given
        in nil then []
        in [:arg_paren, inner] then arguments(inner)
        in [:args_add_block, items, block] then block ? refuse("a block that is passed with `&`") : arguments(items)
        in [:args_add_star | :mrhs_add_star, *] then refuse("a splat")
        in [Symbol, *] then [read(given)]
        else given.map { _1.first == :bare_assoc_hash ? keywords(_1[1]) : read(_1) }
        end
      end

      def keywords(pairs)
        node(:keywords, pairs.to_h do |event, key, value|
          refuse("a Hash") unless event == :assoc_new && key.first == :@label
          name = key[1].chomp(":")
          [name.to_sym, value ? read(value) : variable(name.to_sym)]
        end)
      end
    end

    # Reads branches, loops and jumps, for the Reader.
    module ControlReading
      private

      def read_if(test, body, other) = node(:if, read(test), read(body), other && read(other))
      def read_unless(test, body, other) = node(:if, node(:not, read(test)), read(body), other && read(other))
      def read_if_mod(test, body) = read(body).then { node(:if, read(test), _1, nil) }
      def read_unless_mod(test, body) = read(body).then { node(:if, node(:not, read(test)), _1, nil) }
      alias read_elsif read_if
      alias read_ifop read_if

      def read_else(body) = read(body)
      def read_case(subject, clauses) = node(:case, subject && read(subject), read(clauses))
      def read_when(patterns, body, other) = node(:when, arguments(patterns), read(body), other && read(other))
      def read_while(test, body) = node(:while, read(test), read(body))
      def read_until(test, body) = node(:while, node(:not, read(test)), read(body))
      def read_while_mod(test, body) = tested_first(body).then { node(:while, read(test), _1) }
      def read_until_mod(test, body) = tested_first(body).then { node(:while, node(:not, read(test)), _1) }
      def tested_first(body) = body.first == :begin ? refuse("`begin ... end while`; use `loop`") : read(body)
      def read_for(target, range, body) = node(:for, read(target), read(range), read(body))

      def read_break(given, _line) = jump(:break, given)
      def read_next(given, _line) = jump(:next, given)
      def read_return(given) = jump(:return, given)
      def read_return0(_line) = jump(:return, nil)

      def jump(kind, given)
        values = arguments(given)
        node(:jump, kind, values.size > 1 ? node(:list, values) : values.first)
      end
    end

    # Reads variables and the blocks that they belong to, for the Reader.
    module VariableReading
      KEYWORDS = { "true" => true, "false" => false, "nil" => nil }.freeze

      private

      def read_var_ref((event, name))
        case event
        when :@ident then variable(name.to_sym).tap { implicit?(name) }
        when :@const, :@ivar then capture(name.to_sym)
        when :@kw then node(:literal, KEYWORDS.fetch(name) { refuse("`#{name}`") })
        else refuse(Parser.construct(event))
        end
      end

      def read_const_path_ref(*parts) = capture(constant_path([:const_path_ref, *parts]).to_sym)
      def read_top_const_ref((_, name)) = capture(:"Object::#{name}")

      def constant_path(tree)
        case tree
        in [:const_path_ref, scope, [_, name, _]] then "#{constant_path(scope)}::#{name}"
        in [:top_const_ref, [_, name, _]] then "Object::#{name}"
        in [:var_ref, [:@const, name, _]] then name
        else refuse("a constant of something that is computed")
        end
      end

      def read_var_field((event, text))
        name = text.to_sym
        if event == :@ivar || (@outer.include?(name) && !local?(name))
          @place.refuse("a kernel cannot assign to `#{name}`, which belongs to the code around it. Use another name, " \
                        "or write to a buffer.")
        end
        event == :@ident ? target(name, local?(name)) : refuse(Parser.construct(event))
      end

      def read_mlhs(*targets) = node(:list, targets.map { _1.first == :@ident ? parameter(_1) : read(_1) })
      def read_assign(target, value) = node(:assign, read(target), read(value))
      def read_massign(targets, value) = node(:assign, read_mlhs(*(targets - [:mlhs])), read(value))
      def read_mrhs_new_from_args(first, last = nil) = node(:list, arguments(first) + arguments(last))
      def read_opassign(target, (_, operator), value) = node(:update, read(target), operator.chop.to_sym, read(value))

      def read_lambda(parameters, body, _line)
        node(:lambda, block(parameters.first == :paren ? parameters[1] : parameters, nil, body, true))
      end

      def block(parameters, locals, body, lambda)
        _, required, *others = parameters
        refuse("optional, keyword or rest parameters") if others.any?
        @blocks << Block.new([], [], nil, lambda)
        @blocks.last.parameters = required.to_a.map { parameter(_1) }
        (locals || []).each { parameter(_1) }
        @blocks.last.body = read(body)
        @blocks.pop
      end

      def parameter(tree) = tree.first == :@ident ? target(tree[1].to_sym, false) : read(tree)

      def target(name, known)
        @blocks.last.locals << name unless known
        @assignments[name] += 1
        node(:variable, name)
      end

      # Gives the innermost block the parameters that +_2+ or +it+ stands for.
      def implicit?(name)
        block = @blocks.last
        names = name == "it" ? [:it] : (1..name[/\A_(\d)\z/, 1].to_i).map { :"_#{_1}" }
        return false if block.parameters != [] && !block.locals.include?(names.first)

        (names - block.locals).each { block.parameters << target(_1, false) }
      end

      def local?(name) = @blocks.any? { _1.locals.include?(name) }
      def variable(name) = @outer.include?(name) && !local?(name) ? capture(name) : node(:variable, name)
      def capture(name) = node(:captured, name).tap { @captured[name] ||= @place }
    end

    # Turns the text of a block into Nodes, and refuses the syntax that a kernel cannot have.
    class Reader
      include CallReading
      include ControlReading
      include VariableReading

      # The variables, instance variables and constants that it takes from around it, each with its first place.
      attr_reader :captured
      # How often each variable is assigned to.
      attr_reader :assignments

      def initialize(text)
        @text = text
        @place = text.place
        @outer = text.outer_variables
        @blocks = []
        @captured = {}
        @assignments = Hash.new(0)
      end

      def whole_block
        tree = Parser.new(@text.program, @place.file, @place.line).parse
        read(tree.dig(1, 0, 2, 2, 0)).parts.first
      end

      private

      def read(tree)
        outer = @place
        @place = Place.new(outer.file, Parser.line_of(tree) || outer.line)
        event, *parts = tree
        return node(:sequence, (tree - [[:void_stmt]]).map { read(_1) }) unless event.is_a?(Symbol)
        return node(:literal, number(event, parts.first)) if %i[@int @float @imaginary].include?(event)

        respond_to?(:"read_#{event}", true) ? send(:"read_#{event}", *parts) : refuse(Parser.construct(event))
      ensure
        @place = outer
      end

      def number(event, text)
        return Complex(0, text.chop.to_f) if event == :@imaginary

        event == :@int ? Integer(text) : Float(text)
      end

      def read_paren(body) = read(body || [])
      def read_begin(body) = read(body)
      def read_bodystmt(body, *handlers) = handlers.any? ? refuse("`rescue` or `ensure`") : read(body)
      def read_symbol_literal((_, (_, name))) = node(:literal, name.to_sym)
      def read_array(items, _line) = node(:list, arguments(items))
      def read_dot2(first, last) = node(:range, first && read(first), last && read(last), false)
      def read_dot3(first, last) = node(:range, first && read(first), last && read(last), true)

      def node(kind, *parts) = Node.new(kind, @place, *parts)
      def refuse(construct) = @place.refuse("a kernel cannot have #{construct}")
    end
  end
end
