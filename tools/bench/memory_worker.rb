# frozen_string_literal: true

# Copies and allocations from Ruby.
require "kernport"
require_relative "protocol"

GIB = 2**30
SMALL = 2**20

def copy_string(name)
  @data ||= Random.bytes(SMALL + 1).then { _1 * (GIB / SMALL) }.byteslice(0, GIB)
  @bytes ||= Kernport.empty(GIB, :uint8)
  0.step(GIB - 1, 2**15) { @data.setbyte(_1, @data.getbyte(_1) + 1) } # so that no earlier copy is right
  up, = Protocol.time { @bytes.write(@data).synchronize }
  down, back = Protocol.time { @bytes.tobytes }
  [name == "up" ? up : down, back == @data].tap { back.clear }
end

def allocate(count)
  before = Kernport.device.memory.used
  seconds, = Protocol.time { count.times { Kernport.empty(SMALL, :float32).free } }
  [seconds, Kernport.empty(SMALL, :float32) { Kernport.device.memory.used == before + (4 * SMALL) }]
end

Protocol.serve { |name, count| name == "allocate" ? allocate(count) : copy_string(name) }
