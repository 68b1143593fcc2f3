# frozen_string_literal: true

require_relative "blocks_support"

# Enumerable's methods and further ones of numbers, in a block.
class BlockMethodsTest < Minitest::Test
  include BlocksSupport

  def test_questions_about_a_range
    assert_as_ruby(*0..12) do |n|
      [(2..n).count { |m| (2...m).none? { (m % _1).zero? } }, (1..n).any? { _1 * _1 == n }, n.times.all? { _1 < 5 },
       (0..n).count { |m| (0..m).count { _1 % 3 == 1 } > 2 }]
    end
  end

  def test_inject_and_each_with_index
    weights = [0.5, 2.0, -3.0]
    assert_as_ruby(*0..5) do |n|
      total = 0.0
      weights.each_with_index { |weight, at| total += weight * (at + n) if at != 1 }
      [total, (1..n).inject(1, :*), weights.reduce(n) { |sum, weight| (sum * 2) + weight }, n.then { _1 + 1 }]
    end
  end

  def test_round_with_digits
    random = Random.new(1)
    numbers = Array.new(2000) { random.rand(-99_999..99_999) / 1000.0 } + Array.new(200) { random.rand(-1e6..1e6) }
    assert_as_ruby(*numbers, 1e300, 5e-324, within: 0) { [_1.round(1), _1.round(2), _1.round(5), 7.round(1)] }
  end

  def test_the_root_of_an_integer
    squares = [1, 2, 94_906_267, 3_037_000_499].map { _1**2 }
    assert_as_ruby(*squares, *squares.map(&:pred), 2, 99, (2**63) - 1) { Integer.sqrt(_1) }
  end
end
