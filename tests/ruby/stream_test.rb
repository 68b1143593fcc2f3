# frozen_string_literal: true

require_relative "support"
require "timeout"
require "tmpdir"

class StreamTest < Minitest::Test
  include Support

  def test_the_current_stream_belongs_to_the_fiber
    default = Kernport.current_stream
    out = ints(0)
    fiber = Fiber.new { Kernport.graph { Fiber.yield || runtime.slow_set(out, 1, 2, 0, threads: 1) } }
    fiber.resume
    runtime.slow_set(out, 1, 1, 0, threads: 1)
    graph = fiber.resume

    assert_equal [default, [1]], [Kernport.current_stream, out.to_a]
    graph.launch

    assert_equal [2], out.to_a
  end

  def test_a_stream_waits_for_an_event
    first = Kernport::Stream.new
    second = Kernport::Stream.new(priority: -1)
    between, out = Array.new(2) { ints(0) }
    start = Kernport::Event.new.record(first)
    runtime.slow_set(between, 1, 7, SLOW, threads: 1, stream: first)
    second.wait(finish = Kernport::Event.new.record(first))
    second.use { runtime.slow_copy(between, out, 1, 0, threads: 1) }

    assert_equal [7], out.to_a
    assert_operator finish.seconds_since(start), :>, SLOW / 4e9
    assert [first, finish].all?(&:done?)
  end

  def test_a_wrapped_stream_is_the_same_queue
    own = Kernport::Stream.new
    between = ints(0)
    runtime.slow_set(between, 1, 7, SLOW, threads: 1, stream: own)
    runtime.slow_copy(between, out = ints(0), 1, 0, threads: 1, stream: Kernport::Stream.wrap(own.native, owner: own))

    assert_equal [7], out.to_a
  end

  def test_a_graph_with_a_host_step
    x = Kernport.array([1], :float32)
    twice = runtime[:scale].bind(x, 2, 1, threads: 1)
    seen = []
    graph = Kernport.graph(overlap: true) do |steps|
      twice.call
      steps.host("look") { seen << [x.to_a, Thread.current] }
      runtime.double_on_default_stream(x, 1)
    end
    graph.launch.launch(Kernport::Stream.new)

    assert_equal [[[2], Thread.current], [[8], Thread.current]], seen
    assert_equal [16], x.to_a
    assert_includes graph.to_dot, "look"
  end

  def test_graphs_and_bound_launches_refuse_host_arrays
    assert_refused(/a graph takes buffers/) { Kernport.graph { runtime.scale([1.0], 2, 1, threads: 1) } }
    assert_refused(/takes buffers/) { runtime[:scale].bind([1.0], 2, 1, threads: 1) }
  end

  def test_tune_and_benchmark
    kernel = runtime[:slow_unless_block_is]
    best = kernel.tune(64, count = ints(0), threads: 128, blocks: [32, 64])

    assert_equal [[64, 1, 1], 2], [best.block, best.timings.size]
    assert_operator Kernport.benchmark(repeat: 3) { best.call }, :>=, 0
    assert_equal [[4], 128], [count.to_a, kernel.attributes[:max_threads]]
    assert_operator kernel.occupancy(128), :>=, 1
  end

  def test_timeout_ends_a_wait_and_the_work_goes_on
    flag = Kernport.zeros(1, :int32, memory: :pinned).tap(&:synchronize)
    launcher = launch_apart(flag, seen = ints(-1))

    assert_raises(Timeout::Error) { Timeout.timeout(0.2) { Kernport.synchronize } }
    assert_raises(Timeout::Error) { Timeout.timeout(0.2) { seen.to_a } }
    FFI::Pointer.new(flag.address).write_int32(1)
    launcher.join

    assert_equal [1], seen.to_a
  end

  # On the CPU, a timeout would end its own thread's kernel.
  def launch_apart(flag, seen)
    wait = runtime[:wait_for_flag].bind(flag, seen, threads: 1)
    return Thread.new { wait.call }.join unless Kernport.device.cpu?

    started = FFI::Pointer.new(seen.address)
    Thread.new { wait.call }.tap { sleep 0.01 until started.read_int32.zero? }
  end

  def test_timeout_ends_a_build
    Dir.mktmpdir do |folder|
      File.mkfifo("#{folder}/pipe.h") # nothing writes to it, so the compiler cannot end by itself
      File.write("#{folder}/a.cu", "#include \"pipe.h\"\n")

      assert_raises(Timeout::Error) { Timeout.timeout(2) { Kernport.load("#{folder}/a.cu") } }
      sleep 1 # for the killed compiler to go

      assert_raises(Errno::ENXIO) { File.open("#{folder}/pipe.h", File::WRONLY | File::NONBLOCK) }
    end
  end
end
