# frozen_string_literal: true

module Kernport
  module Compiler
    # Loops and jumps, for the Translator. +@jumps+ has the Junction for each of +next+, +break+ and +return+.
    module Loops
      private

      def translate_jump(kind, operand)
        target = @jumps[kind] or refuse("`#{kind}` has nothing to leave here. `next` ends a block.")
        arrive(target, operand ? translate(operand, target.wanted) : NIL_VALUE)
        emit("goto #{target.label ||= @function.name("after")};")
        @assigned = nil
        NIL_VALUE
      end

      def jumping(targets)
        outer = @jumps
        @jumps = outer.merge(targets)
        yield.tap { @jumps = outer }
      end

      def land(junction)
        emit("#{junction.label}:;") if junction.label
        go_on_from(junction)
      end

      # Yields the Junction after a loop, for one turn of it.
      def repeat(head, may_end: true)
        @loops += 1
        after = junction(@node, false)
        arrive(after, NIL_VALUE) if may_end
        nest(head) { jumping(break: after) { yield after } }
        land(after)
        LOOP_VALUE
      end

      def translate_while(test, body)
        repeat("for (;;)", may_end: false) do |after|
          code = condition(test)
          unless code == "true"
            emit("if (!#{code}) break;")
            arrive(after, NIL_VALUE)
          end
          region { turn(body) }
        end
      end

      def turn(body)
        finish = junction(body, false)
        jumping(next: finish) { translate(body, false) }
        land(finish)
      end

      def translate_for(target, range, body)
        iterate(value_of(range)) do |item|
          assign(target, item)
          turn(body)
        end
      end
    end
  end
end
