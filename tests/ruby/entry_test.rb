# frozen_string_literal: true

require_relative "support"

# Each usual form of a launch takes the compiled entry, and gives the right result.
class EntryTest < Minitest::Test
  include Support

  X = [1.0, 2.0, 3.0, 4.0].freeze
  Work = Struct.new(:x, :out, :factors)
  Job = defined?(Data.define) ? Data.define(:x, :out, :factors) : Work

  # Each has a factor of 3. The number is that of its threads.
  FORMS = {
    "grid and block" => [6, ->(lib, x, out) { lib[:add].call(x, out, 3, grid: 2, block: 3) }],
    "method" => [5, ->(lib, x, out) { lib.add(x, out, 3, threads: 5) }],
    "2-D" => [24, ->(lib, x, out) { lib.add(x, out, 3, grid: [1, 2], block: [3, 4]) }],
    "3-D" => [24, ->(lib, x, out) { lib.add(x, out, 3, threads: [2, 3, 4], block: [2, 1, 2]) }],
    "shared" => [1, ->(lib, x, out) { lib.add(x, out, 3, threads: 1, shared: 64) }],
    "cooperative" => [2, ->(lib, x, out) { lib.add(x, out, 3, threads: 2, cooperative: true, grid: nil) }],
    "stream" => [1, ->(lib, x, out) { lib.add(x, out, 3, threads: 1, stream: Kernport::Stream.new) }],
    "current stream" => [1, ->(lib, x, out) { Kernport::Stream.new.use { lib.add(x, out, 3, threads: 1) } }],
    "names" => [1, ->(lib, x, out) { lib.add(x, times: 3, threads: 1, out:) }],
    "names in reverse" => [1, ->(lib, x, out) { lib.add(threads: 1, times: 3, out:, x:) }],
    "implied size" => [4, ->(lib, x, out) { lib.add(x, out, 3) }],
    "mixed" => [1, ->(lib, x, out) { lib.mixed(x, out, -1.5, :minus, true, 2**61, nil, threads: 1) }],
    "Hash" => [4, ->(lib, x, out) { lib.by_struct({ out:, "x" => x, factors: [1, 3] }) }],
    "Struct" => [4, ->(lib, x, out) { lib.by_struct(Work.new(x, out, [-1, -3])) }],
    "Data" => [4, ->(lib, x, out) { lib.by_struct(Job.new(x, out, [3, 1])) }],
    "overload" => [1, ->(lib, x, out) { lib.overloaded(x, out, 3, threads: 1) }],
    "instance" => [1, ->(lib, x, out) { lib["generic<float, 3>"].call(x, out, threads: 1) }]
  }.freeze

  def lib = LIBRARIES["forms.cu"]

  def test_each_form
    FORMS.each do |name, (threads, call)|
      x = floats(([0] * 4) + X)[4, 4]
      out = floats([10] * 4)

      assert_entry_spares(:general_call, name) { 2.times { [call.call(lib, x, out), out.synchronize] } }
      assert_equal X.map { 10 + (2 * ((3 * _1) + threads)) }, out.to_a, name
    end
  end

  def test_a_bound_launch
    launch = lib[:add].bind(floats(X), out = floats([0] * 4), 3, threads: 2)
    options = [{}, { stream: nil }, { stream: Kernport::Stream.new }]

    assert_entry_spares(:general_call) { options.each { launch.call(**_1) } }
    assert_equal X.map { 3 * ((3 * _1) + 2) }, out.to_a
    assert_raises(ArgumentError) { launch.call(1) }
    assert_raises(ArgumentError) { launch.call(threads: 1) }
    assert_refused(/stream/) { launch.call(stream: 3) }
  end

  def test_an_allocation_is_released_when_freed_or_collected
    collect
    used = Kernport.device.memory.used
    buffer = nil

    assert_entry_spares(:handle_for) { buffer = Kernport.zeros([2, 3], :int16) }
    assert_equal [[[0] * 3] * 2, :int16, true], [buffer.to_a, buffer.dtype, buffer.shape.frozen?]
    2.times { buffer.free }
    Thread.new { 100.times { Kernport.empty(1024, :uint8) } }.join
    collect

    assert_operator Kernport.device.memory.used, :<, used + 10_000
    assert_refused(/freed/) { buffer.to_a }
  end

  # A buffer may come to lie where one that was launched with has lain.
  def test_each_launch_takes_its_own_buffer_across_collections
    collections = [-> { GC.start(full_mark: false) }, -> { GC.start(immediate_mark: false, immediate_sweep: false) }]
    collections << -> { GC.compact } if GC.respond_to?(:compact)
    x = floats(X)
    kept = []
    (collections * 8).each do |collection|
      kept += Array.new(40) { floats([0] * 4) }
      kept.each { _1.fill(0) }

      assert_entry_spares(:general_call) { kept.each { lib.add(x, _1, 2, threads: 1) } }
      assert_equal [[3, 5, 7, 9]], kept.map { _1.to_a.map(&:to_i) }.uniq
      kept.shift(30)
      collection.call
    end
  end

  def test_other_threads_run_while_the_drivers_queue_is_full
    skip "needs a GPU" unless Kernport.device.kind == "cuda"
    unsanitized("the checker waits for each kernel")
    flag = Kernport.zeros(1, :int32, memory: :pinned).tap(&:synchronize)
    runtime.slow_copy(seen = ints(0), copy = ints(0), 1, 0, threads: 1)
    gate = FFI::Pointer.new(flag.address)
    runtime.wait_for_flag(flag, seen, threads: 1)
    opener = Thread.new { sleep(0.5) && gate.write_int32(1) }
    5000.times { runtime.slow_copy(seen, copy, 1, 0, threads: 1) }

    assert_equal [[1], opener], [copy.to_a, opener.join]
  end

  def test_the_default_of_a_splatted_hash_is_no_option
    with_default = ->(**options) { Hash.new(9).merge!(options) }
    x = floats(X)
    out = floats([10] * 4)
    [x, X].each { lib.add(_1, out, 3, **with_default[threads: 1]) }
    lib[:add].bind(x, out, 3, **with_default[threads: 1]).call
    options = with_default[defines: { V: 5 }]
    Kernport.compile("__global__ void set(float* x) { *x = V; }", **options).set(x, threads: 1)

    assert_equal X.map { 10 + (3 * ((3 * _1) + 1)) }, out.to_a
    assert_equal [10, 4, 6, 8], Kernport.map(x, **options) { _1 * 2 }.to_a
  end

  def test_a_wrong_option_launches_nothing
    x = floats(X)
    lib.add(x, out = floats([0] * 4), 0, threads: 1)
    [{ threads: true }, { threads: [] }, { threads: [1] * 4 }, { threads: 1.0 }, { threads: 2**63 },
     { threads: 1, cooperative: 0 }, { threads: 1, stream: 0 }, { threads: 1, "times\0": 1 },
     { threads: 1, false => 1 }].each do |options|
      assert_raises(Kernport::ArgumentError, options.inspect) { lib.add(x, out, 1, **options) }
    end

    assert_equal [1] * 4, out.to_a
  end
end
