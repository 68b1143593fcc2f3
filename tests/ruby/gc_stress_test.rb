# frozen_string_literal: true

require_relative "support"

# Each object here is dropped as soon as it has been used, while the collector runs at every allocation.
class GCStressTest < Minitest::Test
  include Support

  def stressed
    GC.stress = true
    yield
  ensure
    GC.stress = false
  end

  def test_temporary_buffers_outlive_their_calls_and_their_work
    kernel = runtime[:slow_copy]
    out = ints(0, 0)
    stream = Kernport::Stream.new
    stressed { kernel.call(ints(1, 2, 3)[1..], out, 2, SLOW, threads: 2, stream:) }

    assert_equal [2, 3], out.to_a
  end

  def test_temporary_streams_and_events
    kernel = runtime[:slow_set]
    out = ints(0)
    stressed do
      kernel.call(out, 1, 7, SLOW, threads: 1, stream: Kernport::Stream.new)
      Kernport::Event.new.record.synchronize
    end

    assert_equal [7], out.to_a
  end

  def test_host_arrays_text_and_structs
    kernel = runtime[:copy_pair]
    sum = [0]
    out = Kernport.zeros(1, :float32)
    add_two = basic[:add_two]
    stressed do
      add_two.call(1, 2, sum, threads: 1)
      kernel.call(pair: { "in" => Kernport.array([4], :float32), out: }, threads: 1)
    end

    assert_equal [[3], [4.0]], [sum, out.to_a]
  end

  def test_a_bound_launch_outlives_all_that_made_it
    out = ints(0)
    path = runtime.info[:path]
    stressed { Kernport.load(path)[:slow_copy].bind(ints(5), out, 1, SLOW, threads: 1).call }

    assert_equal [5], out.to_a
  end

  def test_a_graph_outlives_its_buffers
    out = ints(0)
    kernel = runtime[:slow_copy]
    stressed { ints(6).then { |input| Kernport.graph { kernel.call(input, out, 1, SLOW, threads: 1) } }.launch }

    assert_equal [6], out.to_a
  end

  def test_a_variable_outlives_its_library_and_a_kernel_a_reload
    path = Kernport.load("#{TESTS}/kernels/plugin.cu", defines: { VERSION: 1, NUMBER: "int" }).info[:path]
    out = ints(0, 0)
    lib = Kernport.load(path, on_load: ->(fresh) { fresh.globals[:offset].write([4]) })
    offset = stressed do
      lib.reload.answer(out, 3, threads: 1)
      Kernport.load(path).globals[:offset].to_a
    end

    assert_equal [[1, 7], [-1]], [out.to_a, offset]
  end

  def test_adopted_memory_and_textures_keep_their_sources
    out = ints(0)
    copy = Kernport.zeros(2, :float32)
    kernel = runtime[:slow_copy]
    stressed do
      kernel.call(ints(8).then { Kernport.adopt(_1.address, 1, :int32, owner: _1) }, out, 1, SLOW, threads: 1)
      Kernport::Texture.new(Kernport.array([1, 2], :float32)).read(copy)
    end

    assert_equal [[8], [1.0, 2.0]], [out.to_a, copy.to_a]
  end
end
