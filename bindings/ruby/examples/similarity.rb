# frozen_string_literal: true

# Finds the vectors that are most like a query, by cosine similarity.
require "kernport"

# Gives the best +count+ scores, from the best down, and their rows. Each reduction is one kernel.
def most_similar(vectors, query, count)
  width = query.size
  dots = Kernport.reduce(vectors, 0, axis: 1, map: ->(x) { x * query[global_id % width] }, &:+)
  squares = Kernport.reduce(vectors, 0, axis: 1, map: ->(x) { x * x }, &:+)
  length = Math.sqrt(query.sum { _1 * _1 })
  scores = Kernport.map(dots, squares) { |dot, square| square.zero? ? 0 : dot / (Math.sqrt(square) * length) }
  Kernport.std.topk(scores, count).map(&:to_a)
end

if $PROGRAM_NAME == __FILE__
  vectors = Kernport.std.normal([100_000, 384], seed: 1)
  query = vectors[12_345] + Kernport.std.normal(384, seed: 2)
  most_similar(vectors, query, 5).transpose.each { |score, row| puts format("row %<row>5d  %<score>.3f", row:, score:) }
end
