# frozen_string_literal: true

# Multiplies matrices of any size, tile by tile through shared memory.
require "kernport"

TILE = 16

MATMUL = Kernport.kernel do |c, a, b|
  a_tile = shared(:float32, TILE, TILE)
  b_tile = shared(:float32, TILE, TILE)
  x = thread_idx.x
  y = thread_idx.y
  row = global_id.y
  column = global_id.x
  rows, columns = c.shape
  inner = b.length
  sum = 0.0
  (0...inner).step(TILE) do |start|
    a_tile[y, x] = row < rows && start + x < inner ? a[row, start + x] : 0
    b_tile[y, x] = start + y < inner && column < columns ? b[start + y, column] : 0
    sync_threads
    TILE.times { |i| sum += a_tile[y, i] * b_tile[i, x] }
    sync_threads
  end
  c[row, column] = sum if row < rows && column < columns
end

def matmul(left, right)
  raise ArgumentError, "cannot multiply #{left.shape} by #{right.shape}" unless left.shape[1] == right.length

  product = Kernport.empty([left.length, right.shape[1]], :float32)
  MATMUL.call(product, left, right, threads: product.shape.reverse, block: [TILE, TILE])
  product
end

if $PROGRAM_NAME == __FILE__
  p matmul(*[[[1, 2, 3]], [[1, 0], [0, 1], [1, 1]]].map { Kernport.array(_1, :float32) }).to_a
end
