# frozen_string_literal: true

# Launches from Ruby.
require "kernport"
require_relative "protocol"

N = 32
GRAPH_KERNELS = 100
lib = Kernport.load("#{__dir__}/accumulate.cu")
a = Kernport.array([1] * N, :int32)
c = Kernport.zeros(N, :int32)
step = { n: N, times: 2, low: 0.5, high: 1.5 }
bound = lib[:accumulate].bind(a, a, c, N, grid: 1, block: N)
graph = nil

loops = {
  "kernport" => ->(count) { count.times { lib.accumulate(a, a, c, N, grid: 1, block: N) } },
  "sixteen" => lambda do |count|
    count.times { lib.sixteen(a, a, a, c, 0, 1, 2, 3, 4, 5, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, grid: 1, block: N) }
  end,
  "struct" => ->(count) { count.times { lib.by_struct(c, step, grid: 1, block: N) } },
  "bound" => ->(count) { count.times { bound.call } },
  "graph" => lambda do |count|
    graph ||= Kernport.graph { GRAPH_KERNELS.times { bound.call } }
    (count / GRAPH_KERNELS).times { graph.launch }
    Kernport.synchronize
  end
}

Protocol.serve do |name, count|
  before = c.to_a
  seconds, = Protocol.time { loops.fetch(name).call(count) }
  [seconds, c.to_a == before.map { _1 + (2 * count) }]
end
