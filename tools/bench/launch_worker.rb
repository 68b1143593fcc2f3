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
accumulate, by_struct, overloaded, generic = %w[accumulate by_struct overloaded generic<int>].map { lib[_1] }
deduced = lib[:deduced]
shaped, both = [accumulate, deduced].map { _1.shaped(a: :n, b: :n, c: :n, grid: 1, block: :n) }
graph = stream = nil

in_turn_with = lambda do |other, n, grid|
  lambda do |count|
    (count / 2).times do
      accumulate.call(a, a, c, N, grid: 1, block: N)
      other.call(a, a, c, n, grid:, block: N)
    end
  end
end

loops = {
  "plain" => ->(count) { count.times { accumulate.call(a, a, c, N, grid: 1, block: N) } },
  "method" => ->(count) { count.times { lib.accumulate(a, a, c, N, grid: 1, block: N) } },
  "2-D" => ->(count) { count.times { accumulate.call(a, a, c, N, grid: [1, 1], block: [N, 1]) } },
  "3-D" => ->(count) { count.times { accumulate.call(a, a, c, N, grid: [1, 1, 1], block: [N, 1, 1]) } },
  "threads" => ->(count) { count.times { accumulate.call(a, a, c, N, threads: N) } },
  "shared" => ->(count) { count.times { accumulate.call(a, a, c, N, grid: 1, block: N, shared: 64) } },
  "stream" => ->(count) { count.times { accumulate.call(a, a, c, N, grid: 1, block: N, stream:) } },
  "names" => ->(count) { count.times { accumulate.call(a:, b: a, c:, n: N, grid: 1, block: N) } },
  "reversed" => ->(count) { count.times { accumulate.call(n: N, c:, b: a, a:, grid: 1, block: N) } },
  "implied" => ->(count) { count.times { accumulate.call(a, a, c, N) } },
  "overload" => ->(count) { count.times { overloaded.call(a, a, c, N, grid: 1, block: N) } },
  "instance" => ->(count) { count.times { generic.call(a, a, c, N, grid: 1, block: N) } },
  "deduced" => ->(count) { count.times { deduced.call(a, a, c, N, grid: 1, block: N) } },
  "shaped" => ->(count) { count.times { shaped.call(a, a, c) } },
  "both" => ->(count) { count.times { both.call(a, a, c) } },
  "renumbered" => in_turn_with[accumulate, 99, 1],
  "alternating" => in_turn_with[generic, N, 1],
  "resized" => in_turn_with[accumulate, N, 2],
  "sixteen" => lambda do |count|
    count.times { lib.sixteen(a, a, a, c, 0, 1, 2, 3, 4, 5, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, grid: 1, block: N) }
  end,
  "struct" => ->(count) { count.times { by_struct.call(c, step, grid: 1, block: N) } },
  "bound" => ->(count) { count.times { bound.call } },
  "graph" => lambda do |count|
    graph ||= Kernport.graph { GRAPH_KERNELS.times { bound.call } }
    (count / GRAPH_KERNELS).times { graph.launch }
    Kernport.synchronize
  end
}

Protocol.serve do |name, count|
  stream ||= Kernport::Stream.new if name == "stream"
  before = c.to_a
  seconds, = Protocol.time { loops.fetch(name).call(count) }
  [seconds, c.to_a == before.map { _1 + (2 * count) }]
end
