# frozen_string_literal: true

require_relative "blocks_support"

# What the constructs of a block mean. random_blocks_test.rb has most operators, branches and loops.
class BlockLanguageTest < Minitest::Test
  include BlocksSupport

  MASK = (1 << 64) - 1
  Settings = Struct.new(:gain, :offset, :title)

  def test_division_rounds_down_and_zero_is_true
    assert_as_ruby([7, 2], [-7, 2], [7, -2], [0, -1]) { |a, b| [a / b, a % b, a ? 1 : 2, a.remainder(b), a && b] }
  end

  def test_integers_have_64_bits_whatever_their_dtype
    assert_equal [(2**62) - (2**32) + 1], Kernport.map(ints((2**31) - 1)) { _1 * _1 }.to_a
    assert_equal [-1, 254], Kernport.map(Kernport.array([0, 255], :uint8)) { _1 - 1 }.to_a
  end

  def test_a_hash_of_64_bits
    assert_as_ruby(0, 1, 12_345, -9) do |seed|
      z = (seed + 0x9E3779B97F4A7C15) & MASK
      z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & ((2**64) - 1)
      [z, z >> 11, (z % 10) - 20, z > -1, (z >> 11) * (2.0**-53)]
    end
  end

  def test_a_float_takes_the_precision_of_the_other_operand
    rate = 0.1
    results = Kernport.map(floats([3]), doubles([3]), ints(3)) do |x, y, n|
      [x * rate, Math.sqrt(x + n), x + y, n * 0.5, float64(x)]
    end

    assert_equal %i[float32 float32 float64 float64 float64], results.map(&:dtype)
    assert_equal [3 * [0.1].pack("f").unpack1("f")].pack("f"), results.first.to_bytes
  end

  MATH = lambda do |x|
    [Math.sin(x), Math.cos(x), Math.tan(x), Math.asin(x), Math.acos(x), Math.atan(x), Math.sinh(x), Math.cosh(x),
     Math.tanh(x), Math.asinh(x), Math.acosh(x + 1), Math.atanh(x), Math.exp(x), Math.log(x), Math.log(x, 3),
     Math.log2(x), Math.log10(x), Math.cbrt(x), Math.erf(x), Math.erfc(x), Math.gamma(x), Math.atan2(x, -2),
     Math.hypot(x, 3), Math.ldexp(x, 5), x**0.3, x**-7, 2**x, Math::PI * x, [x, Float::INFINITY].min, (x * 5).round,
     x.nan?, Integer(x * -9), Float(3)]
  end

  def test_math = assert_as_ruby(0.1, 0.5, 0.99, &MATH)

  def test_complex_numbers
    assert_as_ruby([Complex(1.5, -2.0), 2], [Complex(0.1, 3.0), -1]) do |z, n|
      w = ((z * z) + 2i - n) / z
      [w, w.abs, w.abs2, w.arg, w.conj.imag, Complex(n, z.real) * -z, z == w]
    end
  end

  DOUBLE_EACH = lambda do |a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p|
    [a * 2, b * 2, c * 2, d * 2, e * 2, f * 2, g * 2, h * 2, i * 2, j * 2, k * 2, l * 2, m * 2, n * 2, o * 2, p * 2]
  end

  def test_every_number_dtype
    dtypes = %i[int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float8_e4m3fn float8_e5m2 float32
                float64 complex64 complex128]
    results = Kernport.map(*dtypes.map { Kernport.array([1, 3], _1) }, dtype: dtypes, &DOUBLE_EACH)

    assert_equal(dtypes.map { [_1, [2, 6]] }, results.map { [_1.dtype, _1.to_a] })
  end

  def test_a_variable_may_change_its_class
    assert_as_ruby([2.7, 3], [-0.2, 0]) do |x, n|
      x = x.floor
      total = 0
      n.times { total += _1 * 0.5 }
      [x / 2, total / 4, [x * 0.5, 0].max / 2]
    end
  end

  def test_lambdas
    scale = 3
    square = ->(v) { v * v }
    both = ->(v) { [square.call(v) * scale, v + 1] }
    assert_as_ruby([2, 0.5], [-3, 4.0]) do |n, x|
      count = 0
      bump = -> { count += n }
      first, second = both.call(n)
      [first, second, both[x].first, count + bump.call + bump.call + count]
    end
  end

  def test_what_is_captured_is_read_at_each_call_and_compiles_nothing
    x = floats([1, 2])
    gain = 1.0
    table = floats([0, 0])
    apply = -> { Kernport.map(x) { (_1 * gain) + @shift + table[global_id] }.to_a }
    @shift = 0

    assert_equal [1, 2], apply.call
    gain = 2.5
    table = floats([10, 20])
    @shift = 100
    no_build = TracePoint.new(:call) { refute_equal :compile, _1.method_id }
    assert_equal([112.5, 125], no_build.enable { apply.call })
    gain = 2

    assert_equal [112, 124], apply.call
  end

  def test_records_symbols_nil_and_ranges_from_the_host
    settings = Settings.new(2.0, 1, "unused")
    limits = { low: 4, range: 1..3 }
    mode = :double
    absent = nil
    assert_as_ruby(1.0, 5.0) do |x|
      [(x * settings.gain) + settings.offset, x.clamp(limits[:low]..), limits[:range].sum { _1 * x },
       mode == :double ? 2 * x : x, absent ? absent * x : (absent || 7)]
    end
  end

  def test_rows_and_negative_indices
    rows = [[1, 2, 3], [4, 5, 6]]
    assert_as_ruby([0, 0], [-1, 2], [1, -3]) { |i, j| [rows[i][j], rows.dig(j % 2, i), rows[i].sum, rows.length] }
  end
end
