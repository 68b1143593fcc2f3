# frozen_string_literal: true

require_relative "support"

exit SKIPPED unless defined?(RubyVM)

module BlocksSupport
  include Support

  def doubles(values) = Kernport.array(values, :float64)

  # The block must give on the device what it gives in plain Ruby, for each row of arguments.
  def assert_as_ruby(*rows, within: 1e-12, &block)
    results = Kernport.map(*rows.map { [*_1] }.transpose, &block)
    results = results.is_a?(Array) ? results.map(&:to_a).transpose : results.to_a
    rows.zip(results) do |row, result|
      [*block.call(*row)].zip([*result]) { |expected, actual| assert_same_number(expected, actual, within, row) }
    end
  end

  def assert_same_number(expected, actual, within, row)
    return assert_equal(expected, actual, "for #{row}") unless expected.is_a?(Float) || expected.is_a?(Complex)

    assert_operator (expected - actual).abs, :<=, within * [expected.abs, 1].max, "#{expected} or #{actual}, for #{row}"
  end

  # The block, which is on one line, must be refused with that line.
  def assert_not_compiled(cause, &block)
    error = assert_raises(Kernport::CompileError) { Kernport.map(ints(1), floats([1]), &block) }

    assert_match cause, error.message
    assert error.message.start_with?("#{block.source_location.join(":")}: "), error.message
  end
end
