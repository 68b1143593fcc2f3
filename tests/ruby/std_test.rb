# frozen_string_literal: true

require_relative "support"

class StdTest < Minitest::Test
  include Support

  NUMBERS = [5, -3, 9, 5, 0].freeze
  ROWS = [[5, -3, 9], [5, 7, -3]].freeze

  def std = Kernport.std
  def x = @x ||= ints(*NUMBERS)
  def table = @table ||= Kernport.array(ROWS, :int32)

  def test_reductions
    assert_equal [NUMBERS.sum, *NUMBERS.minmax], [std.sum(x), std.min(x), std.max(x)]
    assert_equal [5, 2, 11, 16, 16], std.scan(x).to_a
    assert_refused(/std.min: x is empty/) { std.min(ints) }
  end

  def test_orders
    assert_equal NUMBERS.sort, std.sort(x).to_a
    assert_equal [1, 4, 0, 3, 2], std.argsort(x).to_a
    assert_equal [[9, 5], [2, 0]], std.topk(x, 2).map(&:to_a)
    assert_equal NUMBERS.values_at(-1, 2), std.take(x, [-1, 2]).to_a
  end

  def test_along_an_axis
    assert_equal ROWS.transpose.map(&:sum), std.sum(table, axis: 0).to_a
    assert_equal ROWS.map(&:minmax).transpose, [std.min(table, axis: 1), std.max(table, axis: -1)].map(&:to_a)
    assert_refused(/std.sum: axis is 2, and x has the shape \(2, 3\)/) { std.sum(table, axis: 2) }
  end

  def test_indices_of_the_least_and_greatest
    assert_equal [[0, 0, 1], [2, 1]], [std.argmin(table, axis: 0), std.argmax(table, axis: 1)].map(&:to_a)
    assert_equal [1, 2], [std.argmin(table), std.argmax(table)]
    assert_equal [ROWS.map { _1.max(2) }, [[2, 0], [1, 0]]], std.topk(table, 2, axis: 1).map(&:to_a)
  end

  def test_astype
    halves = std.astype(x, :float16)
    assert_equal [:float16, NUMBERS], [halves.dtype, halves.to_a]
    assert_equal NUMBERS.map { _1.clamp(0, 255) }, std.astype(halves, :uint8).to_a
  end

  def test_axpy_and_fill
    assert_equal NUMBERS.map { (2 * _1) + 7 }, std.axpy(2, x, std.fill(Kernport.empty(5, :int32), 7)).to_a
  end

  def test_preload
    assert_nil std.preload(:int32)
    assert_refused(/32- or 64-bit/) { std.preload(:int32, :int8) }
  end

  def test_random_numbers
    # The first block of Philox4x32-10 for a counter and a key of zero, as its authors publish it.
    assert_equal [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8], std.uniform(4, :uint32, seed: 0).to_a
    assert_equal [2, 3], std.normal([2, 3]).shape
  end
end
