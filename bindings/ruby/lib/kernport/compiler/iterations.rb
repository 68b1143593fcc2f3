# frozen_string_literal: true

module Kernport
  module Compiler
    # Loops over Ranges, Enumerators and buffers, for the Translator.
    module Iterations
      private

      # A call with a block.
      def call_with_block(receiver, name, given, block)
        closure = Closure.new(block, @scope)
        return repeat("for (;;)", may_end: false) { run(closure, [], false) } if receiver.nil? && name == :loop

        result = receiver && method_with_block(receiver, name, given, closure)
        result || unknown(receiver, name, " with a block")
      end

      def method_with_block(receiver, name, given, closure)
        case name
        when :sum then sum(receiver, given, closure)
        when :then then call_lambda(closure, [receiver], true)
        when :each, :each_index, :times, :upto, :downto, :step
          iterate(call_method(receiver, name, given)) { run(closure, [_1], false) }
        else enumerate(receiver, name, given, closure)
        end
      end

      def sum(items, given, closure)
        takes(:sum, given, 0..1)
        total = declare("sum", @node)
        store(total, number(given.first || ZERO, "`sum`"), "the sum")
        iterate(items) do |item|
          jumping(break: nil) do
            term = closure ? run(closure, [item], true) : item
            store(total, operate(:+, read(total), term), "the sum")
          end
        end
        read(total)
      end

      # Yields each item of a Range, an Enumerator or a buffer, inside a loop.
      def iterate(items, &)
        items = hold(items)
        return count(Span.new(ZERO, length_of(items), true)) { yield index(items, [_1]) } if items.is_a?(View)

        unless items.is_a?(Span) && items.from && items.to
          refuse("a loop needs a Range with both ends, or a buffer, got #{items.phrase}")
        end
        ends = [items.from, items.to, *[items.step].compact].map { real(_1, "a loop") }
        items.step && !ends.all? { _1.type.integer? } ? step_floats(items, &) : count(items, &)
      end

      def count(span)
        from, to = [span.from, span.to].map { integer(_1, "a loop over a Range") }
        step = span.step || ONE
        type = counter_type(from, to, step)
        counter = Value.new(@function.declare("counter") { "#{type.code} #{_1}" }, type)
        test = still_inside(counter, to, step, span.exclusive).code
        repeat("for (#{counter.code} = #{from.code}; #{test}; #{counter.code} += #{step.code})") { yield counter }
      end

      def counter_type(from, to, step)
        return from.type.with(step.type) unless from.type.natural?
        return Type.natural(to.type.natural? ? to.type.width + 1 : 63) if step.type.natural?

        to.type.natural? && step.constant ? from.type : Type::INTEGER
      end

      def still_inside(counter, last, step, exclusive)
        rising, falling = (exclusive ? %i[< >] : %i[<= >=]).map { operate(_1, counter, last) }
        return step.constant.positive? ? rising : falling if step.constant&.nonzero?

        Value.new("(#{step.code} > 0 ? #{rising.code} : #{step.code} != 0 && #{falling.code})", Type::BOOL)
      end

      def step_floats(span)
        refuse("`step` with Floats needs a Range that includes its end") if span.exclusive
        type = [span.from, span.to, span.step].map(&:type).reduce(:with).to_float
        from, to, step = [span.from, span.to, span.step].map { _1.as(type) }
        count(Span.new(ZERO, temporary("kp::steps(#{from}, #{to}, #{step})", Type::INTEGER), true)) do |counter|
          exact = "#{counter.as(type)} * #{step} + #{from}"
          yield Value.new("(#{step} > 0 ? kp::least(#{exact}, #{to}) : kp::greatest(#{exact}, #{to}))", type)
        end
      end
    end
  end
end
