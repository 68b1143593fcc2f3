# frozen_string_literal: true

# Launches from Ruby. workers.py has the protocol.
require "kernport"

N = 32
lib = Kernport.load(ARGV[0])
a = Kernport.array([1] * N, :int32)
c = Kernport.zeros(N, :int32)
$stdout.sync = true

$stdin.each_line do |line|
  count = Integer(line.split.last)
  c.write([0] * N)
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  count.times { lib.accumulate(a, a, c, N, grid: 1, block: N) }
  seconds = Process.clock_gettime(Process::CLOCK_MONOTONIC) - start
  puts "#{seconds} #{c.to_a.all?(2 * count) ? "right" : "wrong"}"
end
