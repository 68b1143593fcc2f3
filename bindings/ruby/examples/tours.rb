# frozen_string_literal: true

# Scores random travelling-salesman tours with one thread for each, and checks them in plain Ruby.
require "kernport"

CITIES = 64
TOURS = 100_000

def timed
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  result = yield
  [result, (Process.clock_gettime(Process::CLOCK_MONOTONIC) - start) * 1000]
end

random = Random.new(1)
places = Array.new(CITIES) { Complex(random.rand, random.rand) }
distances = places.map { |from| places.map { |to| (from - to).abs } }
tours = Array.new(TOURS) { (0...CITIES).to_a.shuffle(random:) }

lib = Kernport.load(File.expand_path("../../../kernels/examples/tours.cu", __dir__))
device_distances = Kernport.array(distances, :float32)
device_tours, upload_ms = timed { Kernport.array(tours, :uint8) }
lengths = Kernport.zeros(TOURS, :float32)
scores, kernport_ms = timed do
  lib.score_tours(device_distances, device_tours, lengths, CITIES, TOURS, threads: TOURS)
  lengths.to_a
end

expected, ruby_ms = timed do
  tours.map do |tour|
    (0...CITIES).sum { |step| distances[tour[step - 1]][tour[step]] }
  end
end

# The kernel adds in float32, and Ruby in float64.
wrong = scores.zip(expected).count { |score, exact| !((score - exact).abs / exact).between?(0, 1e-5) }
abort "#{wrong} of #{TOURS} tours differ from plain Ruby" if wrong.positive?

puts "Device:      #{Kernport.device}"
puts format("Kernport:    %<kernport_ms>8.1f ms to score the tours and read the lengths " \
            "(and %<upload_ms>.0f ms to upload them)", kernport_ms:, upload_ms:)
puts format("Plain Ruby:  %<ruby_ms>8.1f ms", ruby_ms:)
puts "All #{TOURS} tours of #{CITIES} cities agree. The shortest is #{scores.min.round(3)}."
