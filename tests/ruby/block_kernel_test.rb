# frozen_string_literal: true

require_relative "blocks_support"

# Kernport.kernel: threads, shared memory, atomics, and all that a kernel can go through.
class BlockKernelTest < Minitest::Test
  include BlocksSupport

  def adder(step) = Kernport.kernel { |out, x| out[global_id] += step * x[global_id] if global_id < out.size }

  def test_one_build_for_each_set_of_types
    kernel = adder(2)
    kernel.call(out = floats([0] * 1000), floats((1..1000).to_a), threads: 1000)

    assert_equal (1..1000).map { 2 * _1 }, out.to_a
    assert_includes kernel.source, "(float* out, long long out_size, const float* x, long long x_size, long long step)"
    kernel.call(x: ints(5), out: list = [1])

    assert_equal [11], list
    assert_includes kernel.source(ints(1), ints(1)), "int* out"
    assert_refused("takes 2 arguments, got 1; x is missing") { kernel.call(out, threads: 1) }
    assert_refused("int32 cannot hold a Float. Use `round`", Kernport::CompileError) { kernel.call(ints(1), out) }
  end

  def test_it_is_bound_graphed_tuned_and_marshalled
    out = floats([0, 0])
    kernel = adder(2)
    bound = kernel.bind(out, floats([1, 2]), threads: 2).tap(&:call)
    tens = floats([10, 20])
    Kernport.graph { [kernel.call(out, tens, threads: 2), bound.call] }.launch
    kernel.tune(out, floats([100, 200]), threads: 2, blocks: [32, 64]).call
    Marshal.load(Marshal.dump(kernel)).call(out, floats([1000, 2000]), threads: 2)

    assert_equal [2224, 4448], out.to_a
  end

  def test_another_process_loads_it_with_its_lambdas_and_buffers
    table = ints(10, 20)
    look_up = ->(i) { table[i] + 1 }
    saved = Marshal.dump(Kernport.kernel { |out| out[global_id] = look_up.call(global_id) })
    script = "Marshal.load($stdin.read).call(x = [0, 0], threads: 2, block: 2); print x"
    output = IO.popen([RbConfig.ruby, "-rkernport", "-e", script], "r+b") { (_1 << saved).close_write || _1.read }

    assert_equal "[11, 21]", output
  end

  NUMBER_CELLS = Kernport.kernel do |cube|
    x, y, z = global_id.x, (block_idx.y * block_dim.y) + thread_idx.y, global_id.z # rubocop:disable Style/ParallelAssignment
    depth, height, width = cube.shape
    next unless x < width && y < height && z < depth

    cube[z, y, x] = (grid_dim.x * 1000) + (z * 100) + (y * 10) + x
  end

  def test_three_axes
    NUMBER_CELLS.call(out = Kernport.zeros([2, 3, 5], :int32), threads: [5, 3, 2], block: [2, 2, 1])

    assert_equal((0..1).map { |z| (0..2).map { |y| (0..4).map { 3000 + (z * 100) + (y * 10) + _1 } } }, out.to_a)
  end

  warps = 2
  BLOCK_SUMS = Kernport.kernel do |out, x|
    parts = shared(:float64, warps)
    own = x[global_id]
    5.times { own += shuffle_down(own, 16 >> _1) }
    parts[thread_idx.x / 32] = own if (thread_idx.x % 32).zero?
    sync_threads
    votes = ballot(thread_idx.x < 3) + shuffle(thread_idx.x, 5) + shuffle_xor(thread_idx.x, 2) + shuffle_up(1, 1)
    out[block_idx.x] = parts.sum + votes if thread_idx.x.zero?
  end

  def test_shared_arrays_barriers_and_shuffles
    BLOCK_SUMS.call(out = doubles([0, 0]), x = doubles((1..128).to_a), grid: 2, block: 64)

    assert_equal [(1..64).sum + 15, (65..128).sum + 15], out.to_a
    assert_empty BLOCK_SUMS.check(out, x, grid: 2, block: 64).omitted
  end

  ATOMICS = Kernport.kernel do |wide, reals, tickets|
    i = global_id
    tickets[atomic_add(wide, 0, 1)] = 1
    [atomic_min(wide, 1, -i), atomic_max(wide, 2, -i), atomic_and(wide, 3, ~(i % 8)), atomic_or(wide, 4, i)].size
    [atomic_xor(wide, 5, i + 1), atomic_cas(wide, -1, 7, 8), atomic_add(reals, 0, 0, 0.5)].size
    [atomic_min(reals, [0, 1], i * -0.5), atomic_max(reals[0], 2, -1.0 - i)].size
  end

  def test_atomics
    buffers = [Kernport.array([0, 0, -99, -1, 0, 0, 7], :int64), floats([[0, 0, -9]]), Kernport.zeros(100, :uint8)]
    ATOMICS.call(*buffers, grid: 2, block: 50)

    assert_equal [[100, -99, 0, -8, 127, (1..100).reduce(:^), 8], [[50, -49.5, -1]], [1] * 100], buffers.map(&:to_a)
  end

  REVERSE_LINE = __LINE__ + 1
  REVERSE = Kernport.kernel do |x|
    tile = shared(:int32, 64)
    tile[thread_idx.x] = x[0, thread_idx.x]
    x[0, thread_idx.x] = tile[63 - thread_idx.x]
  end

  def test_findings_name_the_ruby_line
    errors = [64, 32].map do |width|
      assert_raises(Kernport::CheckError) { REVERSE.check(Kernport.zeros([2, width], :int32), grid: 1, block: 64) }
    end
    findings = errors.map { _1.findings.first.values_at(:kind, :what, :file, :line) }
    file = File.expand_path(__FILE__)

    assert_equal [["race", "tile", file, REVERSE_LINE + 3], ["out-of-bounds", "x", file, REVERSE_LINE + 2]], findings
  end
end
