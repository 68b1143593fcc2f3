# frozen_string_literal: true

require_relative "blocks_support"

# Kernport.map and Kernport.reduce, and the methods of a Buffer that are made of them.
class MapReduceTest < Minitest::Test
  include BlocksSupport

  def counting(shape) = Kernport.map(0...shape.reduce(1, :*), dtype: :int32) { (_1 * 7919) % 1009 }.reshape(shape)
  def indices(shape) = [nil].product(*shape.map { [*0..._1] }).map { _1.drop(1) }
  def flat(buffer) = buffer.to_a.flatten

  # The position in an array of +shape+ that an index of a larger one is broadcast from.
  def position(index, shape)
    index.last(shape.size).zip(shape).reduce(0) { |outer, (at, size)| (outer * size) + (at % size) }
  end

  def broadcast_to(shape, buffer) = flat(buffer).values_at(*indices(shape).map { position(_1, buffer.shape) })

  def test_broadcasting
    { [[3, 1], [4]] => [3, 4], [[2, 3, 4], [3, 4]] => [2, 3, 4], [[2, 1, 3, 1], [5, 1, 2]] => [2, 5, 3, 2],
      [[], [3]] => [3], [[1, 1], []] => [1, 1], [[0, 3], [3]] => [0, 3],
      [[4, 1], [3]] => [4, 3] }.each do |shapes, shape|
      operands = shapes.map { counting(_1) + 1 }
      result = Kernport.map(*operands, 10_000) { |x, y, scale| (x * scale) + y }
      expected = operands.map { broadcast_to(shape, _1) }.transpose.map { (_1 * 10_000) + _2 }

      assert_equal [shape, expected], [result.shape, flat(result)]
    end
    assert_refused("[2, 3] and [2] cannot be broadcast") { counting([2, 3]) + counting([2]) }
  end

  def test_a_large_map_and_views
    x = counting([(1 << 20) + 1001])

    assert_equal x.to_a.each_cons(2).map { _2 - _1 }, (x[1..] - x[...-1]).to_a
  end

  def test_a_map_on_a_stream_and_in_a_graph
    x = floats([1, 2])

    assert_equal [2, 4], Kernport::Stream.new.use { x + x }.to_a
    graph = Kernport.graph { x.write(x + x) }
    2.times { graph.launch }

    assert_equal [4, 8], x.to_a
    assert_equal(12, Kernport::Stream.new.use { x.sum })
    assert_refused("graph") { Kernport.graph { x.sum } }
  end

  def test_whole_reductions
    [0, 1, 127, 128, 300, 4096, 8191, 8192, 100_003, 3_000_001].each do |size|
      x = counting([size])

      assert_equal x.to_a.sum(5), x.sum(5), size
    end
  end

  def test_reductions_along_an_axis
    [[3, 5], [2, 20_000], [20_000, 3], [4, 200, 3], [3, 0], [0, 200], [7]].each do |shape|
      x = counting(shape)
      shape.each_index do |axis|
        rest = shape.dup.tap { _1.delete_at(axis) }
        expected = indices(rest).to_h { [_1, 0] }
        indices(shape).zip(flat(x)) { |at, value| expected[at.tap { _1.delete_at(axis) }] += value }
        result = x.sum(axis: axis - shape.size)

        assert_equal [rest, expected.values], [result.shape, flat(result)]
      end
    end
    assert_refused("has no axis 1") { ints(1).sum(axis: 1) }
  end

  def test_other_blocks_and_types
    x = floats([3, -4, 1])
    weights = floats([1, 2, 3])

    assert_in_delta(-2.0, Kernport.reduce(x, 0, map: ->(value) { value * weights[global_id] }, &:+))
    assert_equal 1, Kernport.reduce(Kernport.map(0..2) { _1 }, 0) { |i, j| x[i] < x[j] ? i : j }
    assert_equal [true, 2], [Kernport.reduce(x.ne(0), true) { _1 && _2 }, (x > 0).sum] # rubocop:disable Style/NumericPredicate
    assert_equal :float32, x.sum(axis: 0).dtype
    assert_equal Complex(-7, 11), Kernport.reduce([Complex(1, 2), Complex(3, 5)], 1, &:*)
  end

  def test_a_block_that_needs_an_order_is_refused
    assert_refused("depends on the order", Kernport::CompileError) { Kernport.reduce([1, 2], 0) { _1 + (_2 * _2) } }
    assert_refused("depends on the order", Kernport::CompileError) { Kernport.reduce([1.0], 0, &:-) }
  end

  def test_operators
    x = ints(7, -7, 2)
    numbers = [x + 1, 1 - x, 0.5 * x, x / [2, 2, -1], x % 3, x**2, 2**ints(5), -x]

    assert_equal [[8, -6, 3], [-6, 8, -1], [3.5, -3.5, 1], [3, -4, -2], [1, 2, 2], [49, 49, 4], [32], [-7, 7, -2]],
                 numbers.map(&:to_a)
    assert_refused("#{__FILE__}:#{__LINE__}: `*` needs a number, got a String", Kernport::CompileError) { x * "1" }
  end

  def test_comparisons
    x = ints(7, -7, 2)
    results = [x < 2, x <= 2, 2 > x, x >= 2, x.eq(2), (x > 2) | (x < 2)] # rubocop:disable Style/YodaCondition

    assert_equal(%w[ftf ftt ftf tft fft ttf], results.map { |flags| flags.map { _1.to_s[0] }.join })
  end

  def test_one_block_with_other_shapes_types_and_values
    add = ->(*operands) { Kernport.map(*operands) { |x, y| x + y }.to_a }
    calls = { [ints(1, 2), 1] => [2, 3], [ints(3, 4), 2] => [5, 6], [ints(3, 4), 0.5] => [3.5, 4.5],
              [ints(3), 1] => [4], [ints([1], [2]), 1] => [[2], [3]], [floats([0.5, 1]), 1] => [1.5, 2],
              [0...2, 1] => [1, 2], [5...7, 1] => [6, 7], [5..7, 1] => [6, 7, 8], [[1, 2], [3, 4]] => [4, 6],
              [1, [1, 2]] => [2, 3] }

    2.times { assert_equal(calls.values, calls.keys.map { add.call(*_1) }) }
    assert_refused("a Range of Integers") { add.call(0.5..2, 1) }
    assert_refused("needs a buffer") { add.call }
  end

  def test_they_run_on_the_device_of_their_buffer
    skip "needs two devices" if Kernport.devices.size < 2
    x = Kernport.device("cpu") { ints(1, 2) }

    assert_equal [x.device, 6], [(x + x).device, (x + x).sum]
  end
end
