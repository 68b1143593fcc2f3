# frozen_string_literal: true

module Kernport
  # The bar that a search draws on stderr.
  #
  # @api private
  class ProgressBar
    WIDTH = 20

    # With +wanted+ nil, it shows only on a terminal.
    def initialize(name, wanted)
      @shows = wanted.nil? ? $stderr.tty? : wanted
      @name = name[0, 24]
      @line = ""
    end

    # Draws it, below the note if there is one.
    def update(built, tried, total, note)
      draw("", "#{note}\n") unless note.empty?
      return if total.zero?

      bar = "#" * (WIDTH * (built + tried) / (2 * total))
      draw("#{@name} [#{bar.ljust(WIDTH)}] #{built} built, #{tried}/#{total} tried")
    end

    def erase = draw("")

    private

    def draw(line, above = "")
      return if !@shows || (above.empty? && line == @line)

      $stderr.write("\r#{" " * @line.size}\r#{above}#{line}")
      @line = line
    end
  end
  private_constant :ProgressBar
end
