# frozen_string_literal: true

require_relative "blocks_support"
%w[similarity kmeans pricing matmul].each { require "#{TESTS}/../bindings/ruby/examples/#{_1}" }

# The examples that are all Ruby, each against a reference on the host.
class BlockExamplesTest < Minitest::Test
  include BlocksSupport

  def numbers(rows, columns, seed)
    random = Random.new(seed)
    Array.new(rows) { Array.new(columns) { random.rand(-8..8) } }
  end

  def dot(one, other) = one.zip(other).sum { _1 * _2 }

  def test_similarity_search
    query, *vectors = numbers(301, 50, 1)
    cosines = vectors.map { dot(_1, query) / Math.sqrt(dot(_1, _1) * dot(query, query)) }
    scores, rows = most_similar(floats(vectors), floats(query), 5)

    assert_equal cosines.each_index.max_by(5) { cosines[_1] }, rows
    rows.zip(scores) { |row, score| assert_in_delta cosines[row], score, 1e-6 }
  end

  def lloyd(points, centres)
    labels = points.map { |point| centres.each_index.min_by { |at| point.zip(centres[at]).sum { (_1 - _2)**2 } } }
    members = points.each_index.group_by { labels[_1] }.transform_values { points.values_at(*_1) }
    [centres.each_index.map { |at| members[at]&.transpose&.map { _1.sum.fdiv(_1.size) } || centres[at] }, labels]
  end

  def test_kmeans
    points = numbers(500, 3, 2)
    start = [*points.take(4), [99, 99, 99]]
    expected = 3.times.reduce(start) { |centres, _| lloyd(points, centres).first }
    centres, labels = kmeans(doubles(points), doubles(start), 3)

    assert_equal [expected, lloyd(points, expected).last], [centres.to_a, labels.to_a]
  end

  def test_monte_carlo_pricing
    terms = { spot: 100, strike: 100, rate: 0.05, volatility: 0.2, years: 1 }
    european, asian = [false, true].map { Option.new(**terms, asian: _1) }
    normal = ->(x) { Math.erfc(-x / Math.sqrt(2)) / 2 }
    black_scholes = 100 * (normal.call(0.35) - (Math.exp(-0.05) * normal.call(0.15)))

    assert_in_delta black_scholes, price(european, paths: 100_000, steps: 2), 0.15 # three standard errors
    assert_in_delta Math.exp(-0.05) * (0...500).sum { PAYOFF.call(asian, _1, 12) } / 500,
                    price(asian, paths: 500, steps: 12), 1e-9
  end

  def test_the_tiled_matmul
    left = numbers(37, 21, 3)
    right = numbers(21, 50, 4)
    operands = [floats(left), floats(right)]

    assert_equal(left.map { |row| right.transpose.map { dot(row, _1) } }, matmul(*operands).to_a)
    assert_includes MATMUL.source, "__shared__ float a_tile[256]"
    assert_empty MATMUL.check(Kernport.empty([37, 50], :float32), *operands, threads: [50, 37], block: [16, 16]).omitted
  end
end
