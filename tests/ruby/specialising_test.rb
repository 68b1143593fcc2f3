# frozen_string_literal: true

require_relative "support"

# Deduced templates and shapes. The Python tests have the loader's rules.
class SpecialisingTest < Minitest::Test
  include Support

  LIB = Kernport.compile(<<~CUDA)
    template <int N, class T> __global__ void add(T* x, const T* y, int n) { x[threadIdx.x] += N * y[threadIdx.x] + n; }
    template <class T> __global__ void scale(T* x, T by) { x[threadIdx.x] *= by; }
  CUDA

  def test_a_call_deduces
    buffers = %i[float32 int8].map { Kernport.array([1, 2], _1) }
    buffers.each { LIB.scale(_1, 3) }

    assert_entry_spares(:general_call) { LIB.scale(buffers.first, 2).then { buffers.first.synchronize } }
    assert_equal [%w[add scale], [6, 12], [3, 6]], [LIB.kernels, *buffers.map(&:to_a)]
    assert_refused("has no dtype") { LIB.scale([1], nil) }
  end

  def test_explicit_arguments
    x = Kernport.array([0, 0], :float64)
    LIB[:add][2].call(x, [0.1, 1], 0)
    LIB[:add].instances([[10, :float64], [100, :float64]]).each { _1.call(x, [0, 1], 0) }

    assert_equal [0.2, 112], x.to_a
    assert_refused("a dtype, an Integer") { LIB[:add][0.5] }
  end

  def test_a_tuner_takes_dtypes
    tuner = LIB[:scale].tuner(template: { type: %i[int8 int32] }, remember: false)

    assert_equal :int32, tuner.tune(ints(1, 2), 3).best.config[:type]
  end

  def test_shapes
    add = LIB[:add].shaped(x: :n, y: "n", threads: [:n])[1]
    add.call(x = ints(1, 2), y = ints(10, 20))
    Marshal.load(Marshal.dump(add)).call(x, y)

    assert_equal [25, 46], x.to_a
    assert_refused(/n is 3 by y .* and 2 by x/) { add.call(x, [1, 2, 3]) }
  end
end
