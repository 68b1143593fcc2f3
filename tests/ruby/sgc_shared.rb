# frozen_string_literal: true

# The tests that both APIs pass. A class that includes one gives +allocate+, +copies+, +launch+,
# +settings+, +streams+, +events+, and the errors +invalid_value+, +invalid_size+ and +invalid_handle+.
module SharedLaunches
  def test_vector_add
    sums = upload(:int, 0, 0, 0, -1)
    launch("vadd", upload(:int, 1, 2, 3, 4), upload(:int, 10, 20, 30, 40), sums, 3, block: [4, 1, 1])
    assert_equal [11, 22, 33, -1], download(sums, :int, 4)
  end

  def test_numbers_go_as_the_kernel_declares
    out = allocate(48)
    launch("typed", out, -2**40, 0.1, 3, -300, 255, true)
    assert_equal [-2**40, 0.1, 3, -300, 255, 1], download(out, :double, 6)
    launch("plain", out, 2**41, 0.2, 1.5, -7)
    assert_equal [2**41, 0.2, 1.5, -7], download(out, :double, 4)
    launch("unpack", out, [-5, 2.5].pack("lf"))
    assert_equal [-5, 2.5], download(out, :double, 2)
  end

  def test_kernels_by_cpp_name_and_by_symbol
    out = allocate(4)
    launch("ns::store<float>", out, 1.25)
    launch("_Z5twicePf", out)
    launch("nothing")
    assert_equal [2.5], download(out, :float, 1)
  end

  def test_grid_block_and_shared_bytes
    out = allocate(28)
    launch("shape", out, grid: [2, 3, 4], block: [5, 6, 7], shared: 256)
    assert_equal [2, 3, 4, 5, 6, 7, 256], download(out, :uint, 7)
  end

  def test_a_bad_launch_raises_and_the_next_works
    out = upload(:int, 0)
    assert_refused(/needs 3 arguments, got 2/, invalid_value) { launch("slow_store", out, 1) }
    assert_refused(/argument 2.*got 4294967296/, invalid_value) { launch("slow_store", out, 2**32, 0) }
    assert_refused(/grid needs a value in 0/, invalid_value) { launch("nothing", grid: [-1, 1, 1]) }
    assert_refused(/blocks of \[2048, 1, 1\]/, invalid_size) { launch("nothing", block: [2048, 1, 1]) }
    launch("slow_store", out, 5, 0)
    assert_equal [5], download(out, :int, 1)
  end

  def test_copies_at_offsets
    source = upload(:int, 1, 2, 3, 4)
    target = upload(:int, 0, 0, 0, 0)
    host = buffer(:int, 9, 8, 7)
    assert_nil copies.memcpy_dtod(target.offset(4), source.offset(12).offset(-4), 8)
    assert_nil copies.memcpy_htod(target, host.offset(2), 4)
    assert_nil copies.memcpy_dtoh(host.offset(1), source, 8)
    assert_equal [[7, 3, 4, 0], [9, 1, 2]], [download(target, :int, 4), elements(host)]
  end

  def test_a_bad_copy_raises_and_the_next_works
    memory = upload(:int, 1, 2, 3, 4)
    assert_refused(/destination has 8 bytes/, invalid_value) { copies.memcpy_dtoh(buffer(:int, 0, 0), memory, 16) }
    assert_equal [1, 2, 3, 4], download(memory, :int, 4)
    assert_nil memory.free
    assert_refused(/freed/, invalid_value) { download(memory, :int, 4) }
    assert_nil memory.free
  end

  def test_limits
    { STACK_SIZE: 2048, PRINTF_FIFO_SIZE: 32 << 20, MALLOC_HEAP_SIZE: 16 << 20 }.each do |name, value|
      settings.limit = name, value
      assert_equal reference[name.to_s], settings.limit(name), name
    end
    assert_refused(/has no :DEPTH/, invalid_value) { settings.limit(:DEPTH) }
  end

  def test_cache_config
    names = %i[PREFER_NONE PREFER_SHARED PREFER_L1]
    names.zip(reference["caches"]) do |name, number|
      settings.cache_config = name
      assert_equal names[number], settings.cache_config
    end
  end
end

module SharedStreams
  def slow_store(value, stream) = allocate(4).tap { launch("slow_store", _1, value, SgcSupport::LONG, stream:) }

  def test_a_stream_runs_behind_the_host
    stream = streams.create
    assert_instance_of streams, stream
    out = slow_store(3, stream)
    assert_equal [false, stream, true], [stream.query, stream.synchronize, stream.query]
    assert_equal [3], download(out, :int, 1)
    refute_predicate stream.to_api, :null?
    assert_nil stream.destroy
    assert_refused(/destroyed/, invalid_handle) { launch("nothing", stream:) }
    assert_raises(invalid_handle) { stream.destroy }
  end

  def test_a_stream_waits_for_an_event
    first, second = Array.new(2) { streams.create }
    event = events.create
    launch("nothing") # a kernel's first use may wait for the device
    slow_store(1, first)
    assert_same event, event.record(first)
    assert_same second, second.wait_event(event)
    launch("nothing", stream: second)
    assert_equal [false, false], [event.query, second.query]
    second.synchronize
    assert event.query
    assert_nil streams.wait_event(event, 0)
    assert_raises(TypeError) { second.wait_event(0) }
  end

  def test_events_time_a_kernel
    start, stop = Array.new(2) { events.create }
    began = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
    start.record
    slow_store(1, nil)
    assert_same stop, stop.record(nil).synchronize
    time = events.elapsed_time(start, stop)
    assert_includes 100.0..(Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond) - began + 5), time
    assert_nil start.destroy
    assert_raises(invalid_handle) { start.query }
  end

  def test_event_flags
    timed = events.create(:DEFAULT).record
    assert_operator events.elapsed_time(timed, events.create(:BLOCKING_SYNC).record), :>=, 0
    assert_predicate events.elapsed_time(timed, events.create(:BLOCKING_SYNC, :DISABLE_TIMING).record), :nan?
    assert_instance_of events, timed
    assert_raises(invalid_value) { events.create(:LATE) }
  end

  def test_other_threads_run_during_a_wait
    ticks = 0
    ticker = Thread.new { loop { ticks += 1 if sleep(0.005) } }
    slow_store(1, 0)
    before = ticks
    settings.synchronize
    assert_operator ticks - before, :>, 5
  ensure
    ticker.kill.join
  end
end
