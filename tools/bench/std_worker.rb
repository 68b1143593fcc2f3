# frozen_string_literal: true

# Scores tours from Ruby. The cities are on a line, one apart.
require "kernport"
require_relative "protocol"

CITIES = 64
COUNT = 1_000_000
lib = Kernport.load("#{__dir__}/../../kernels/examples/salesman.cu")
distances = Kernport.array(Array.new(CITIES) { |a| Array.new(CITIES) { |b| (a - b).abs } }, :float32)
tours = Kernport.empty([COUNT, CITIES], :uint8)
lib.shuffle(Kernport.std.uniform(tours.shape, :uint32, seed: 1), tours, CITIES, COUNT, threads: COUNT)
bytes = tours.tobytes
lengths = Kernport.empty(COUNT, :float32)
expected = bytes[-CITIES..].bytes.then { |tour| tour.zip(tour.rotate).sum { |a, b| (a - b).abs } }

Protocol.serve do |name, count|
  lengths.fill(0).synchronize
  seconds, = Protocol.time do
    count.times do
      tours.write(bytes) if name == "transfers"
      lib.score(distances, tours, lengths, CITIES, COUNT, threads: COUNT / 4, shared: distances.nbytes)
      name == "transfers" ? lengths.tobytes : Kernport.synchronize
    end
  end
  [seconds, lengths[-1..].to_a == [expected]]
end
