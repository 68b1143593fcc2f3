# frozen_string_literal: true

require_relative "blocks_support"

# The structs and the __device__ functions of a .cu file, in a block.
class BlockStructsTest < Minitest::Test
  include BlocksSupport

  HELPERS = "#{TESTS}/kernels/ruby_helpers.cu".freeze
  CHANGE = Kernport.kernel do |items|
    own = items[global_id]
    items[global_id] = own.with(mass: own.mass * own.at.z, alive: !own.alive, at: [own.tint, 0, own.sort])
    items[global_id].at.y += own.cells[-1][global_id]
    items[global_id].cells[0][2] = own.at[1].round
  end

  def helpers = LIBRARIES["ruby_helpers.cu"]

  def particles
    fields = { alive: true, cells: [[1, 2, 3], [4, 5, 6]], sort: :heavy, tint: 0.5, unusable: nil }
    all = [{ at: [1, 2, 3], mass: 2, **fields }, { at: [4, 5, 6], mass: 3, **fields }]
    Kernport.array(all, helpers.types["Particle"])
  end

  def test_struct_fields
    CHANGE.call(all = particles, threads: 2, block: 2)

    assert_equal([[false, [0.5, 4, 1], 6, [1, 2, 2]], [false, [0.5, 5, 1], 18, [1, 2, 5]]],
                 all.to_a.map { [*_1.values_at(:alive, :at, :mass), _1[:cells].first] })
    assert_equal [[2, 1, 0, 6]], Kernport.map([2], dtype: helpers.types["float4"]) { [_1, 1, 0, 3 * _1] }.to_a
  end

  def test_what_a_struct_does_not_allow
    assert_refused("this Particle is a copy", Kernport::CompileError) { Kernport.map(particles) { _1.mass = 1 } }
    assert_refused("cannot call `unusable` on a Particle", Kernport::CompileError) do
      Kernport.map(particles, &:unusable)
    end
    assert_refused("cannot be given a Either") { Kernport.map(Kernport.zeros(1, helpers.types["Either"])) { 1 } }
  end

  def test_the_device_functions_of_a_file
    rows = Kernport.array([[1, 2, 3], [4, 5, 6]], :int32)
    results = Kernport.map(floats([0.5, 1]), particles, include: HELPERS) do |x, particle|
      swap_ends(rows[global_id], 3)
      [smoothstep(x), mix(x, 3.0, 0.5), kind_of(x) + kind_of(0.5), momentum(particle, 10), doubled(particle.at).y]
    end

    assert_equal [[0.5, 1], [1.75, 2], [96, 96], [20, 30], [4, 10], [[3, 2, 1], [6, 5, 4]]],
                 [*results, rows].map(&:to_a)
    assert_refused(/rb:#{__LINE__ + 1}: cannot call `missing\(long long\)`/, Kernport::CompileError) do
      Kernport.map([1], include: HELPERS) { missing(_1) }
    end
  end

  def test_macros_with_common_names
    names = %w[T To From Read Position First Stride Size Item0 Left Right Parts Totals Outer Length Inner Count]
    Dir.mktmpdir do |folder|
      File.write("#{folder}/macros.cuh", <<~CUDA)
        #{names.map { "#define #{_1} 1" }.join("\n")}
        __device__ long long scaled(long long x) { return x * K * Size; }
      CUDA
      options = { include: "#{folder}/macros.cuh", defines: { K: 3 } }
      rows = Kernport.array([[1, 2], [3, 4]], :int32)

      assert_equal [[3, 1], [4, 2]], Kernport.map(rows, **options) { scaled(_1) % 5 }.to_a
      assert_equal [4, 6], Kernport.reduce(rows, 0, axis: 0, **options) { _1 + _2 }.to_a
      assert_equal [3, 7], Kernport.reduce(rows, 0, axis: 1, **options) { _1 + _2 }.to_a
    end
  end
end
