# frozen_string_literal: true

# Clusters points by Lloyd's k-means algorithm.
require "kernport"

def nearest_centres(points, centres)
  Kernport.map(0...points.length) do |point|
    nearest = 0
    least = Float::INFINITY
    centres.each_index do |centre|
      distance = (0...points.shape[1]).sum { |axis| (points[point, axis] - centres[centre, axis])**2 }
      nearest, least = centre, distance if distance < least # rubocop:disable Style/ParallelAssignment
    end
    nearest
  end
end

ADD_UP = Kernport.kernel do |sums, counts, points, labels|
  point = global_id
  next if point >= points.length

  atomic_add(counts, labels[point], 0, 1)
  points.shape[1].times { |axis| atomic_add(sums, labels[point], axis, points[point, axis]) }
end

# Gives the centres, and each point's cluster. A centre with no point stays where it is.
def kmeans(points, centres, rounds)
  rounds.times do
    sums = Kernport.zeros(centres.shape, :float64)
    counts = Kernport.zeros([centres.length, 1], :int64)
    ADD_UP.call(sums, counts, points, nearest_centres(points, centres), threads: points.length)
    centres = Kernport.map(sums, counts, centres, dtype: points.dtype) do |sum, count, old|
      count.zero? ? old : sum / count
    end
  end
  [centres, nearest_centres(points, centres)]
end

if $PROGRAM_NAME == __FILE__
  corners = Kernport.array([[-5, -5], [-5, 5], [5, -5], [5, 5]], :float32)
  points = (Kernport.std.normal([25_000, 4, 2], seed: 1) + corners).reshape(-1, 2)
  kmeans(points, points[0...4], 10).first.each { |centre| p(centre.map { _1.round(1) }) }
end
