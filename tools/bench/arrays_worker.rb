# frozen_string_literal: true

# Ruby Arrays to and from a device, and the work of the demo.
require "kernport"
require_relative "protocol"

CITIES = 64
TOURS = 100_000

def holds?(result, array)
  return result == array if result.is_a?(Array)

  @packed == (result.is_a?(String) ? result : result.tobytes)
end

def copy_array(name)
  @packed ||= Array.new(10**7) { rand }.pack("f*")
  @flat ||= @packed.unpack("f*")
  array = name.start_with?("nested") ? (@nested ||= @flat.each_slice(100).to_a) : @flat
  buffer = Kernport.frombytes(@packed, :float32).reshape(array.equal?(@flat) ? [-1] : [-1, 100])
  GC.start
  work = { "pack" => -> { array.pack("f*") }, "unpack" => -> { @packed.unpack("f*") }, "down" => -> { buffer.to_a },
           "up" => -> { Kernport.array(array, :float32).tap(&:synchronize) } }
  seconds, result = Protocol.time(&work.fetch(name.split("-").last))
  [seconds, holds?(result, array)]
end

def plain_lengths = @tours.map { |tour| (0...CITIES).sum { |step| @distances[tour[step - 1]][tour[step]] } }

def kernport_lengths
  lengths = Kernport.empty(TOURS, :float32)
  @lib.score_tours(Kernport.array(@distances, :float32), Kernport.array(@tours, :uint8), lengths, CITIES, TOURS,
                   threads: TOURS)
  lengths.to_a
end

def score_tours(name)
  @lib ||= Kernport.load("#{__dir__}/../../kernels/examples/tours.cu")
  @distances ||= Array.new(CITIES) { Array.new(CITIES) { rand } }
  @tours ||= Array.new(TOURS) { (0...CITIES).to_a.shuffle }
  @lengths ||= plain_lengths
  seconds, lengths = Protocol.time { name == "tours" ? kernport_lengths : plain_lengths }
  [seconds, lengths.zip(@lengths).all? { |length, exact| (length - exact).abs < 1e-5 * exact }]
end

Protocol.serve { |name, _count| name.end_with?("tours") ? score_tours(name) : copy_array(name) }
