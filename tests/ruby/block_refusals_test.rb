# frozen_string_literal: true

require_relative "blocks_support"

# Where a block parts from Ruby: a CompileError with its line, or a stated difference.
class BlockRefusalsTest < Minitest::Test
  include BlocksSupport

  def test_what_a_kernel_cannot_have
    assert_not_compiled("a String") { |n| "#{n}!".size }
    assert_not_compiled("a Hash") { |n| { a: n } }
    assert_not_compiled("`&.`") { |n| n&.abs }
    assert_not_compiled("a splat") { |n, x| [*n, x] }
    assert_not_compiled("optional, keyword or rest") { |n, x = 1| n + x }
    assert_not_compiled("cannot call `rand`") { |n| n + rand }
    assert_not_compiled("cannot call `digits` with 1 argument on an Integer") { |n| n.digits(2) }
    assert_not_compiled("cannot call `map` with a block on a Range") { |n| (0..n).map { _1 + 1 } }
    assert_not_compiled("uninitialized constant") { |n| n + Missing }
    assert_not_compiled("`thread_idx` is for Kernport.kernel") { |n| n + thread_idx.x }
  end

  def test_the_stated_differences
    results = Kernport.map([2**62], 0) do |big, zero|
      [big * 4, big / zero, big % zero, 2**(zero - 1), (0.0 / zero).to_i]
    end

    assert_equal [[0]] * 5, results.map(&:to_a)
    assert_predicate Kernport.map([-1.0]) { Math.sqrt(_1) }.item, :nan?
  end

  def test_what_would_give_another_result
    total = 0
    assert_not_compiled("cannot assign to `total`") { |n| total += n }
    assert_not_compiled("may be an Integer or a Float") { |n, x| (x > 1 ? x : 1) / n }
    assert_not_compiled("one gives nil") { |n, x| x if n > 1 }
    assert_not_compiled("`m` may still be nil") { |n| (m = n if n > 1; m) } # rubocop:disable Style/Semicolon
    assert_not_compiled("either a Boolean or a Float") { |n, x| n > 1 && x }
    assert_not_compiled("is a Rational") { |n| n**-1 }
    assert_not_compiled("more than 64 bits") { |n| n + (2**64) }
    assert_not_compiled("the value of a loop") { |n| n.times { break 3 if n.odd? } + 1 }
    assert_not_compiled("needs an Integer, got a Float") { |_, x| [1, 2][x] }
  end

  def test_an_enumeration_that_may_give_nil
    assert_not_compiled("need an initial value") { |n| (1..n).inject(:*) }
    assert_not_compiled("need an initial value") { |n| (1..n).reduce { |a, b| a * b * 2 } }
  end

  def test_recursion
    again = ->(n) { n.zero? ? 1 : again.call(n - 1) }
    assert_refused("cannot call itself", Kernport::CompileError) { Kernport.map([1]) { again.call(_1) } }
  end
end
