# frozen_string_literal: true

# Kernels in Ruby, and those of ruby_kernels.cu. Each result is compared with plain Ruby's, at its end.
require "kernport"
require_relative "protocol"
require_relative "../../bindings/ruby/examples/matmul"

N = 2**28
OPTIONS = 2**26
SIDE = 4096
lib = Kernport.load("#{__dir__}/ruby_kernels.cu")
x, y = [1, 2].map { Kernport.std.uniform(N, seed: _1) }
out = Kernport.empty(N, :float32)
spot, strike, years = Array.new(3) { x[_1 * OPTIONS, OPTIONS] + 0.5 }
prices = out[-OPTIONS..]
left, right, product = [x, y, out].map { _1[-(SIDE**2)..].reshape(SIDE, SIDE) }
a, b, c = [x, y, out].map { _1[-32..] }
column = a.reshape(32, 1)
numbers = b.to_a
weights = Struct.new(:left, :right).new(1.0, 1.0)
plus = ->(p, q) { p + q }
factor = 2.5
rate = 0.02
volatility = 0.3

normal = ->(value) { 0.5 * Math.erfc(-value * 0.70710678) }
call_price = lambda do |s, k, t|
  spread = volatility * Math.sqrt(t)
  d = (Math.log(s / k) + ((rate + (0.5 * volatility * volatility)) * t)) / spread
  (s * normal.call(d)) - (k * Math.exp(-rate * t) * normal.call(d - spread))
end
saxpy = Kernport.kernel { |to, p, q| to[global_id] = (factor * p[global_id]) + q[global_id] if global_id < to.size }
options = Kernport.kernel do |to, s, k, t|
  i = global_id
  to[i] = call_price.call(s[i], k[i], t[i]) if i < to.size
end
add = Kernport.kernel { |p, q, to| to[thread_idx.x] = p[thread_idx.x] + q[thread_idx.x] }
each_option = { threads: OPTIONS, block: 256 }
last = ->(buffer) { buffer.reshape(-1).at(-1) }

# Each gives its result, or nil for one that is in +out+.
work = {
  "cuda-saxpy" => -> { lib.saxpy(out, x, y, factor, N, threads: N, block: 256) },
  "kernel-saxpy" => -> { saxpy.call(out, x, y, threads: N, block: 256) },
  "map-saxpy" => -> { Kernport.map(x, y) { |p, q| (factor * p) + q } },
  "cuda-options" => -> { lib.options(prices, spot, strike, years, rate, volatility, OPTIONS, **each_option) },
  "kernel-options" => -> { options.call(prices, spot, strike, years, **each_option) },
  "map-options" => -> { Kernport.map(spot, strike, years, &call_price) },
  "cuda-matmul" => -> { lib.matmul(product, left, right, SIDE, SIDE, SIDE, threads: [SIDE, SIDE], block: [16, 16]) },
  "kernel-matmul" => -> { MATMUL.call(product, left, right, threads: [SIDE, SIDE], block: [16, 16]) },
  "reduce-sum" => -> { Kernport.reduce(x, 0) { |p, q| p + q } },
  "host-plain" => -> { lib.add(a, b, c, grid: 1, block: 32) },
  "host-empty" => -> { Kernport.empty(32, :float32).tap { lib.add(a, b, _1, grid: 1, block: 32) } },
  "host-kernel" => -> { add.call(a, b, c, grid: 1, block: 32) },
  "host-buffers" => -> { Kernport.map(a, b) { |p, q| p + q } },
  "host-captured" => -> { Kernport.map(a, b) { |p, q| (factor * p) + q } },
  "host-operator" => -> { a + b },
  "host-broadcast" => -> { Kernport.map(column, b) { |p, q| p + q } },
  "host-range" => -> { Kernport.map(a, b, 0...32) { |p, q, i| i.negative? ? 0 : p + q } },
  "host-struct" => -> { Kernport.map(a, b) { |p, q| (weights.left * p) + (weights.right * q) } },
  "host-lambda" => -> { Kernport.map(a, b) { |p, q| plus.call(p, q) } },
  "host-flags" => -> { Kernport.map(a, b, dtype: :float32, flags: ["--use_fast_math"]) { |p, q| p + q } },
  "host-several" => -> { Kernport.map(a, b) { |p, q| [p - q, p + q] }.last },
  "host-upload" => -> { lib.add(a, numbers, c, grid: 1, block: 32) },
  "host-array" => -> { Kernport.map(a, numbers) { |p, q| p + q } }
}
expected = Hash.new(last[x] + last[y]).merge(
  "saxpy" => (factor * last[x]) + last[y], "captured" => (factor * last[x]) + last[y], "sum" => N / 2,
  "options" => call_price.call(*[spot, strike, years].map(&last)),
  "matmul" => left[-1].each_with_index.sum { |item, at| item * right.at(at, -1) }
)

Protocol.serve do |name, count|
  c.fill(0).synchronize
  run = work.fetch(name)
  is_small = name.start_with?("host")
  result = nil
  seconds, = Protocol.time do
    count.times do
      result.free if !is_small && result.is_a?(Kernport::Buffer) # small results are left to the collector
      result = run.call
    end
    Kernport.synchronize
  end
  value = result.is_a?(Float) ? result : last[result || out]
  [seconds, (value / expected[name.split("-").last] - 1).abs < 1e-3]
end
