# frozen_string_literal: true

require_relative "support"

# A Buffer as a Ruby collection.
class ElementsTest < Minitest::Test
  include Support

  def matrix = ints([1, 2, 3], [4, 5, 6])

  def test_it_enumerates_as_its_array_does
    assert_equal [[1, 2, 3], [4, 5, 6]], matrix.each.to_a
    assert_equal [2, 6, 2, 2, false], [matrix.length, matrix.size, matrix.each.size, matrix.ndim, matrix.empty?]
    assert_equal [[4, 5, 6], [9]], [matrix.last, ints(7, 9).last(1)]
    assert_equal [[7, 9], 160, [9]], [ints(7, 8, 9).select(&:odd?), ints(7, 9).sum { _1 * 10 }, ints(7, 9).max(1)]
  end

  def test_an_element_as_a_number
    x = ints(7, 8, 9)

    assert_equal [8, 9, 7.0, 6, 5], [x[1].item, x.at(-1), x[0].to_f, matrix.at(1, 2), ints([5]).to_i]
    assert_refused("has 3") { x.item }
    assert_refused("an Integer for each axis") { matrix.at(1) }
    assert_raises(IndexError) { matrix.at(0, 3) }
  end

  def test_brackets_still_give_views
    x = ints(7, 8, 9)

    assert_equal [[], [1], [[4, 5, 6]]], [x[1].shape, x[1, 1].shape, matrix[1, 1].to_a]
    refute_equal x, ints(7, 8, 9)
  end

  def test_assignment
    x = ints(0, 0, 0, 0, 0)
    x[-1] = 9
    x[0, 2] = [1, 2]
    x[2..3] = 4
    x[0] = x[4]
    rows = matrix
    rows[0] = [7, 8, 9]
    rows[1][2] = 0

    assert_equal [[9, 2, 4, 4, 9], [[7, 8, 9], [4, 5, 0]]], [x.to_a, rows.to_a]
  end

  def test_an_assignment_that_does_not_fit_changes_nothing
    rows = matrix
    assert_refused("buffer[i][j] = value") { rows[0, 1] = 5 }
    assert_refused("has 3 elements") { rows[0] = [1, 2] }
    assert_refused("2.5") { rows[0][0] = 2.5 }
    assert_raises(IndexError) { rows[2] = 1 }

    assert_equal matrix.to_a, rows.to_a
  end

  def test_copies
    x = Kernport.array([1, 2], :int32, memory: :pinned)
    copies = [x.dup, x.clone]
    x[0] = 5

    assert_equal([[[1, 2], :pinned]] * 2, copies.map { [_1.to_a, _1.memory] })
    assert_equal [[5, 2], 8], [Kernport.from_bytes(x.to_bytes, :int32).to_a, x.bytesize]
  end

  def test_the_standard_kernels_as_methods
    x = floats([[1.5, -2], [0, 4]])

    assert_equal [-2, 4, 1, [0, 1]], [x.min, x.max, x.argmin, x.argmax(axis: 1).to_a]
    assert_equal [[1, -2], [0, 4]], x.astype(:int8).to_a
  end
end
