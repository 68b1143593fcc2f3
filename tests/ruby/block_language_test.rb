# frozen_string_literal: true

require "minitest/mock"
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

  def test_the_stated_differences
    results = Kernport.map([2**62], 0) { |big, zero| [big * 4, big / zero, big % zero, 2**(zero - 1), (0.0 / zero).to_i] }

    assert_equal [[0]] * 5, results.map(&:to_a)
    assert_predicate Kernport.map([-1.0]) { Math.sqrt(_1) }.item, :nan?
  end

  def test_a_float_takes_the_precision_of_the_other_operand
    rate = 0.1
    results = Kernport.map(floats([3]), doubles([3]), ints(3)) { |x, y, n| [x * rate, Math.sqrt(x + n), x + y, n * 0.5, float64(x)] }

    assert_equal %i[float32 float32 float64 float64 float64], results.map(&:dtype)
    assert_equal [3 * [0.1].pack("f").unpack1("f")].pack("f"), results.first.to_bytes
  end

  def test_math
    assert_as_ruby(0.1, 0.5, 0.99) do |x|
      [Math.sin(x), Math.cos(x), Math.tan(x), Math.asin(x), Math.acos(x), Math.atan(x), Math.sinh(x), Math.cosh(x), Math.tanh(x),
       Math.asinh(x), Math.acosh(x + 1), Math.atanh(x), Math.exp(x), Math.log(x), Math.log(x, 3), Math.log2(x), Math.log10(x),
       Math.cbrt(x), Math.erf(x), Math.erfc(x), Math.gamma(x), Math.atan2(x, -2), Math.hypot(x, 3), Math.ldexp(x, 5),
       x**0.3, x**-7, 2**x, Math::PI * x, [x, Float::INFINITY].min, (x * 5).round, x.nan?, Integer(x * -9), Float(3)]
    end
  end

  def test_complex_numbers
    assert_as_ruby([Complex(1.5, -2.0), 2], [Complex(0.1, 3.0), -1]) do |z, n|
      w = ((z * z) + 2i - n) / z
      [w, w.abs, w.abs2, w.arg, w.conj.imag, Complex(n, z.real) * -z, z == w]
    end
  end

  def test_every_number_dtype
    dtypes = %i[int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float8_e4m3fn float8_e5m2 float32 float64
                complex64 complex128]
    buffers = dtypes.map { Kernport.array([1, 3], _1) }
    results = Kernport.map(*buffers, dtype: dtypes) do |a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p| # rubocop:disable Metrics/ParameterLists
      [a * 2, b * 2, c * 2, d * 2, e * 2, f * 2, g * 2, h * 2, i * 2, j * 2, k * 2, l * 2, m * 2, n * 2, o * 2, p * 2]
    end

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
    Kernport.stub(:compile, ->(*) { flunk "it compiled again" }) { assert_equal [112.5, 125], apply.call }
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

  def test_what_a_kernel_cannot_have
    assert_not_compiled("a String") { |n| "#{n}!".size }
    assert_not_compiled("a Hash") { |n| { a: n } }
    assert_not_compiled("`&.`") { |n| n&.abs }
    assert_not_compiled("a splat") { |n, x| [*n, x] }
    assert_not_compiled("optional, keyword or rest") { |n, x = 1| n + x }
    assert_not_compiled("cannot call `rand`") { |n| n + rand }
    assert_not_compiled("cannot call `digits` on an Integer") { |n| n.digits(2) }
    assert_not_compiled("cannot call `map` with a block on a Range") { |n| (0..n).map { _1 + 1 } }
    assert_not_compiled("uninitialized constant") { |n| n + Missing }
    assert_not_compiled("`thread_idx` is for Kernport.kernel") { |n| n + thread_idx.x }
  end

  def test_what_would_give_another_result
    total = 0
    again = ->(n) { n.zero? ? 1 : again.call(n - 1) }
    assert_not_compiled("cannot assign to `total`") { |n| total += n }
    assert_not_compiled("may be an Integer or a Float") { |n, x| (x > 1 ? x : 1) / n }
    assert_not_compiled("one gives nil") { |n, x| x if n > 1 }
    assert_not_compiled("`m` may still be nil") { |n| (m = n if n > 1; m) } # rubocop:disable Style/Semicolon
    assert_not_compiled("either a Boolean or a Float") { |n, x| n > 1 && x }
    assert_not_compiled("is a Rational") { |n| n**-1 }
    assert_not_compiled("more than 64 bits") { |n| n + (2**64) }
    assert_not_compiled("the value of a loop") { |n| n.times { break 3 } + 1 }
    assert_not_compiled("needs an Integer, got a Float") { |_, x| [1, 2][x] }
    assert_refused("cannot call itself", Kernport::CompileError) { Kernport.map([1]) { again.call(_1) } }
  end
end
