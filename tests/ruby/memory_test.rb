# frozen_string_literal: true

require_relative "support"
require "weakref"

ENV["KERNPORT_CPU_DEVICES"] = "2"

class MemoryTest < Minitest::Test
  include Support

  MIB = 2**20

  def test_a_view_has_an_array_s_rows
    rows = [[1, 2], [3, 4], [5, 6]]
    buffer = Kernport.array(rows, :int16)

    [[0], [-1], [1..], [..1], [0...-1], [2..0], [1..9], [3..], [1, 1], [-2, 5]].each do |index|
      assert_equal rows[*index], buffer[*index].to_a, index.inspect
    end
    assert_equal rows.flatten, buffer.reshape(-1).to_a
    assert_equal rows.flatten.pack("s*").unpack("l*"), buffer.view(:int32).to_a.flatten
  end

  def test_bad_views_are_refused
    buffer = ints(1, 2, 3)

    assert_raises(IndexError) { buffer[3] }
    assert_raises(IndexError) { buffer[-4..] }
    [(0..).step(2), 0.5, 0.5..2, "0"].each { |rows| assert_refused(/range of rows/) { buffer[rows] } }
    assert_refused(/cannot have the shape/) { buffer.reshape(2) }
    assert_refused(/whole number/) { buffer.view(:int64) }
    assert_refused(/memory is one of/) { Kernport.empty(1, :int8, memory: :host) }
  end

  def test_fill_and_copy_box
    grid = Kernport.zeros([3, 2], :int32)
    grid[1..].fill(7, stream: Kernport::Stream.new)
    grid.copy_box(Kernport.array([[1, 2], [3, 4]], :int32, memory: :pinned), [2, 1], to: [0, 1])

    assert_equal [[0, 1], [7, 3], [7, 7]], grid.to_a
  end

  def test_the_host_reads_pinned_and_managed_memory_in_place
    %i[pinned managed].each do |memory|
      buffer = Kernport.zeros(1, :int32, memory:)
      runtime.slow_set(buffer, 1, 7, SLOW, threads: 1)
      buffer.synchronize

      assert_equal [memory, 7], [buffer.memory, FFI::Pointer.new(buffer.address).read_int32]
    end
  end

  def test_garbage_is_collected_before_memory_runs_out
    device = Kernport.device
    device.limit_memory(limit = device.memory.used + (40 * MIB))
    30.times { Kernport.empty(6 * MIB, :uint8) }

    assert_equal limit, device.memory.limit
    assert_refused(/the limit is/, Kernport::OutOfMemoryError) { Kernport.empty(limit + 1, :uint8) }
  ensure
    device.limit_memory(nil)
  end

  def test_device_memory_is_pressure_on_the_collector
    most = Array.new(100) { Kernport.empty(64 * MIB, :uint8).device.memory.used }.max
    Kernport.device.trim

    assert_operator most, :<, 1536 * MIB
  end

  def test_adopted_memory_keeps_its_owner_until_the_work_is_done
    whole = ints(1, 2, 3)
    owner, buffer = Thread.new { adopt_tail(whole) }.value
    collect
    runtime.slow_set(buffer, 2, 9, SLOW, threads: 1)

    assert_predicate owner, :weakref_alive?
    buffer.free
    Kernport.synchronize
    collect

    assert_equal [[1, 9, 9], nil], [whole.to_a, owner.weakref_alive?]
    assert_refused(/read-only/) { Kernport.adopt(whole, 3, :int32, read_only: true).fill(0) }
  end

  def test_devices
    first = Kernport.device
    there = Kernport.device("cpu:1") { Kernport.array(ints(1, 2)) }

    assert_equal [first, there.device], Kernport.devices.values_at(0, -1)
    assert_equal [first, [1, 2]], [Kernport.device, there.to_a]
    assert_refused(/on cpu:1/) { runtime.slow_set(there, 1, 7, 0, threads: 1) }
    assert Kernport.device(:cpu).can_access?(there.device)
    Kernport.device(:cpu) { |cpu| cpu.enable_peer(there.device) || runtime.slow_set(there, 1, 7, 0, threads: 1) }

    assert_equal [7, 2], there.to_a
  end

  def test_textures
    lib = LIBRARIES["textures.cu"]
    ramp = Kernport::Texture.new([0, 8], :float32, filter: :linear, address: [:wrap], normalized: true)
    lib["sample<float>"].call(ramp, 1, [1.375, 0, 0], out = [0], 1, threads: 1)
    lib.add_place(surface = Kernport::Texture.new(ints(0, 0)).write([5, 5]), 1, threads: 2)

    assert_equal [[2], [5, 6]], [out, surface.read.to_a]
    assert_refused(/no option named wrap/) { Kernport::Texture.new(ints(0), wrap: true) }
  end

  private

  def adopt_tail(whole)
    owner = Object.new
    [WeakRef.new(owner), Kernport.adopt(whole.address + 4, 2, :int32, owner:)]
  end
end
