# frozen_string_literal: true

module Kernport
  module Compiler
    # Ruby's methods that can be written in a kernel's own language, for the Translator.
    module Prelude
      # Each takes the receiver, the arguments and the block.
      WITH_BLOCK = {
        count: "->(items, test) { items.sum { |item| test.call(item) ? 1 : 0 } }",
        any?: "->(items, test) { items.each { |item| return true if test.call(item) }; false }",
        all?: "->(items, test) { items.each { |item| return false unless test.call(item) }; true }",
        none?: "->(items, test) { items.each { |item| return false if test.call(item) }; true }",
        each_with_index: "->(items, body) { at = 0; items.each { |item| body.call(item, at); at += 1 } }",
        inject: "->(items, total, body) { items.each { |item| total = body.call(total, item) }; total }"
      }.freeze
      INTEGER_ROOT = "->(n) { r = (n**0.5).to_i; r -= 1 while r > 0 && r > n / r; " \
                     "r += 1 while n > 0 && r + 1 <= n / (r + 1); r }"

      private

      # nil for a method that it does not have.
      def enumerate(items, name, given, closure)
        name = :inject if name == :reduce
        text = WITH_BLOCK[name] or return
        refuse("`inject` and `reduce` need an initial value in a kernel") if name == :inject && given.empty?
        takes(name, given, name == :inject ? 1 : 0)
        call_text(text, [items, *given, closure])
      end

      # As in +inject(1, :*)+.
      def inject_operator(items, given)
        operator = given.last.object if given.last.is_a?(Opaque)
        return unless Arithmetic::OPERATORS.key?(operator)

        enumerate(items, :inject, given[...-1], closure_of("->(a, b) { a #{operator} b }"))
      end

      def integer_root(given) = (call_text(INTEGER_ROOT, [integer(given.first, "`Integer.sqrt`")]) if given.size == 1)

      def call_text(text, given) = call_lambda(closure_of(text), given, true)

      # It has the line of the call, and the same Nodes in each pass.
      def closure_of(text)
        definition = @program.definitions[[@node, text]] ||= Definition.new(BlockText.new(text, [], @place))
        Closure.new(definition.block, Scope.new(definition, {}))
      end
    end
  end
end
