# frozen_string_literal: true

module Kernport
  module Compiler
    # A block as it was written, with the names of the variables around it. This is what Marshal keeps.
    BlockText = Struct.new(:text, :outer_variables, :place) do
      # The Ruby program that has it, on its first line, inside a block with those variables.
      def program = "proc { |#{outer_variables.join(", ")}| #{text} }"
    end

    # Finds the text of a block, in its file or in what a console has kept.
    class TextFinder
      BYTE_ORDER_MARK = "\xEF\xBB\xBF".b

      def initialize(block, sequence)
        @sequence = sequence
        @maker = block.lambda? ? "lambda " : "proc "
        @bytecode = Bytecode.new(sequence)
        @place = Place.new(sequence.path, @bytecode.location.first)
        @outer = (block.binding.local_variables - @bytecode.own_variables).grep_v(/\A_\d\z/)
      end

      def find
        found = candidates.filter_map { cut(_1) }.find { @bytecode.matches?(_1.program) }
        found or @place.refuse(<<~TEXT.tr("\n", " ").strip)
          cannot read this block's text. Either its file has changed since it was loaded, or it comes from eval or
          standard input. Before an eval, set RubyVM.keep_script_lines = true.
        TEXT
      end

      private

      # Each is the lines from the block's first on. What +eval+ was given may begin at any line number.
      def candidates
        kept = @sequence.script_lines&.map(&:b)
        lines = kept || (@sequence.path == "-e" ? command_lines : file_lines)
        starts = [(@place.line - 1).clamp(0..), *kept&.each_index].uniq
        versions_of(lines).product(starts).lazy.map { |version, start| version.drop(start) }
      end

      # Only Prism counts a byte order mark in a column.
      def versions_of(lines)
        lines.first&.start_with?(BYTE_ORDER_MARK) ? [lines, [lines.first.byteslice(3..), *lines.drop(1)]] : [lines]
      end

      def file_lines
        File.binread(@sequence.absolute_path || @sequence.path).lines
      rescue SystemCallError
        []
      end

      def command_lines
        words = File.binread("/proc/self/cmdline").split("\0")
        words.each_cons(2).filter_map { |option, text| text if option.match?(/\A-\w*e\z/) }.join("\n").lines
      end

      def cut(lines)
        first, start, last, finish = @bytecode.location
        own = lines.take(last - first + 1)
        return if own.size <= last - first

        before = own.first.byteslice(0, start)
        text = [*own[...-1], own.last.byteslice(0, finish)].join.byteslice(start..).to_s
        maker = maker_of(before, text) if text.end_with?("}", "end")
        BlockText.new(Native.utf8(maker + text), @outer, @place) if maker
      end

      # What makes an expression of it. nil if no block begins there.
      def maker_of(before, text)
        return "" if text.start_with?("->")

        before.match?(/->\s*\z/) ? "->" : (@maker if text.start_with?("{", "do"))
      end
    end
  end
end
