# frozen_string_literal: true

module Kernport
  module Compiler
    # What CRuby has compiled a block to. A text is taken for a block's only if it compiles to the same, so a
    # file that has been edited since it was loaded never gives another kernel.
    class Bytecode
      # These differ with the code around a block, or with Coverage.
      PLUMBING = /\A(nop|jump|leave|pop|dup|swap|putnil|adjuststack|opt_case_dispatch|opt_.etinlinecache)\b|\Aput\w+ +"/
      SURROUNDINGS = /\Atrace_|_WC_\d|@\d+(, \d+)?|<i[sc]:\d+|, block .*|(\( *-?\d+\))?(\[\w+\])?\z|(?<=branch)\w+\K.*/

      def initialize(sequence)
        @sequence = sequence
        @fields = sequence.to_a
      end

      # Its first line and column, and its last. A column counts bytes.
      def location = @fields[4].fetch(:code_location)

      # The variables that it, or a block inside it, has for itself.
      def own_variables(sequence = @sequence)
        table, parameters = sequence.to_a.values_at(10, 11)
        names = table.drop(parameters.fetch(:lead_num, 0))
        sequence.each_child { names += own_variables(_1) }
        names
      end

      # +program+ has the block inside one other.
      def matches?(program)
        other = quietly { RubyVM::InstructionSequence.compile(program) }
        2.times { other = other.to_enum(:each_child).first or return false }
        instructions(other) == instructions(@sequence)
      rescue SyntaxError
        false
      end

      private

      def instructions(sequence)
        all = sequence.disasm.scrub.scan(/^[| ]*\d{4,} (.*)/).flatten
        all = all.map { _1.gsub(SURROUNDINGS, "").squeeze(" ").strip }
        all = all.grep_v(/\Abranch/) if defined?(Coverage.running?) && Coverage.running?
        all.grep_v(PLUMBING)
      end

      def quietly
        verbose = $VERBOSE
        $VERBOSE = nil
        yield
      ensure
        $VERBOSE = verbose
      end
    end
  end
end
