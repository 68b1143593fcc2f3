# frozen_string_literal: true

require_relative "support"

# A map whose values are like an earlier one's takes the compiled entry, and no other does.
class RepeatedMapTest < Minitest::Test
  include Support

  Line = Struct.new(:slope, :offset)
  LINEAR = ->(slope) { ->(x) { slope * x } }
  SQUARE = ->(factor) { ->(x) { factor * x * x } }

  # Each makes a block that captures a value. Then come two values that share a kernel, and one that must not.
  CAPTURING = {
    bool: [->(on) { ->(x) { on ? x : 0 } }, true, false, 0],
    range: [->(range) { ->(x) { x + range.sum } }, 1..3, 2..6, 2...6],
    struct: [->(line) { ->(x) { (line.slope * x) + line.offset } }, Line.new(2, 0.5), Line.new(3, 1.5),
             Line.new(0.5, 3)],
    hash: [->(line) { ->(x) { (line[:slope] * x) + line[:offset] } }, { slope: 2, offset: 1 }, { slope: 3, offset: 4 },
           { offset: 3, slope: 4 }],
    complex: [->(z) { ->(x) { z.real + (x * z.imag) } }, Complex(1.0, 2.0), Complex(3.0, 5.0), Complex(2, 7)],
    lambda: [->(f) { ->(x) { f.call(x) } }, LINEAR[2], LINEAR[3], SQUARE[3]]
  }.freeze

  def setup = (skip "needs CRuby" unless defined?(RubyVM))

  # The block's result for each value. The second must be a repeat.
  def results_for(values, name = nil)
    values.each_with_index.map do |value, turn|
      result = nil
      turn == 1 ? assert_entry_spares(:add_operand, name) { result = yield value } : result = yield(value)
      result
    end
  end

  def test_buffers_and_numbers
    table = gain = nil
    scale = ->(*operands) { Kernport.map(*operands, dtype: :float64) { |x, y| (Math.sqrt(x) * gain) + table[y] } }
    calls = [[floats([4, 9]), 1, 2, [10, 20]], [floats([[1], [4]]), ints(0, -1), 0.5, [1, 2, 3]],
             [floats([1, 16]), 0, 3, [30, 40]], [floats([[9], [0]]), ints(1, 1), 2.5, [4, 5, 6]]]
    results = calls.each_with_index.map do |(x, y, factor, numbers), index|
      gain = factor
      table = ints(*numbers)
      result = scale.call(x, y) if index < 2
      assert_entry_spares(:add_operand) { result = scale.call(x, y) } unless result
      result
    end

    assert_equal [[24, 26], [[1.5, 3.5], [2, 4]], [33, 42], [[12.5, 12.5], [5, 5]]], results.map(&:to_a)
  end

  def test_each_kind_of_captured_value
    CAPTURING.each do |name, (block_for, *values)|
      results = results_for(values, name) { Kernport.map(ints(1, 2, 4), &block_for[_1]).to_a }

      assert_equal values.map { [1, 2, 4].map(&block_for[_1]) }, results, name
    end
  end

  def test_indices
    results = results_for([2..4, 5...8, 2..5]) { |range| Kernport.map(range) { |i| i * 3 }.to_a }

    assert_equal [[6, 9, 12], [15, 18, 21], [6, 9, 12, 15]], results
  end

  def test_several_results
    results = results_for([1, 3, 1.5]) { |k| Kernport.map(ints(1, 2), k) { |x, y| [x + y, x > y] }.map(&:to_a) }

    assert_equal [[[2, 3], [false, true]], [[4, 5], [false, false]], [[2.5, 3.5], [false, true]]], results
  end

  def test_options_that_change
    options = { dtype: +"int16", flags: ["--use_fast_math"] }
    run = ->(k) { Kernport.map(ints(1, 2), Kernport::Scalar.new(k, :int32), **options) { |x, y| x * y } }
    first = run.call(3)
    second = nil
    assert_entry_spares(:add_operand) { second = run.call(4) }
    options[:dtype].replace("int64")

    assert_equal [[:int16, [3, 6]], [:int16, [4, 8]], [:int64, [5, 10]]],
                 [first, second, run.call(5)].map { [_1.dtype, _1.to_a] }
  end

  # A small Hash compares only a byte of its keys' hashes, so a changed key may still be found. After rehash it is.
  def test_a_changed_option_finds_no_earlier_build
    triple = proc { |x| x * 3 }
    caches = %i[@plans @builds].map { Kernport.const_get(:Compiler)::Definition.of(triple).instance_variable_get(_1) }
    dtype = +""
    results = %w[int16 int64 int16].map do |name|
      dtype.replace(name)
      caches.each(&:rehash)
      Kernport.map(ints(1, 2), dtype:, &triple)
    end

    assert_equal [[:int16, [3, 6]], [:int64, [3, 6]], [:int16, [3, 6]]], results.map { [_1.dtype, _1.to_a] }
  end
end
