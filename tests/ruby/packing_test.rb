# frozen_string_literal: true

require_relative "support"

# Arrays of numbers reach a buffer and come back whole, with the compiled entry and without.
class PackingTest < Minitest::Test
  include Support

  def test_arrays_of_each_dtype_are_packed_and_unpacked
    { int8: 7, int16: 15, int32: 31, int64: 61, uint8: 8, uint16: 16, uint32: 32, uint64: 61 }.each do |dtype, bits|
      least = dtype.start_with?("u") ? 0 : -(2**bits)
      rows = [[[least, 1]] * 300, [[(2**bits) - 1, 0]] * 300]

      assert_entry_spares(:pack_widest) { assert_equal rows, Kernport.array(rows, dtype).to_a }
      assert_refused(/index 1/) { Kernport.array([0, dtype == :int64 ? 2**63 : least - 1], dtype) }
      assert_refused(/index 1/) { Kernport.array([0, 2**(bits == 61 ? 64 : bits)], dtype) }
    end
    assert_equal [(2**64) - 1], Kernport.array([(2**64) - 1], :uint64).to_a
  end

  def test_reals_keep_their_bits
    reals = [0.0, -0.0, 0.1, 1e-300, 5e-324, 3, (2**53) + 1, 3.4028235e38, Float::INFINITY, Float::NAN] * 200
    { float32: "f*", float64: "d*" }.each do |dtype, directive|
      given = dtype == :float32 ? reals - [3.4028235e38] : reals
      buffer = Kernport.array(given, dtype)

      assert_equal [given.pack(directive)] * 2, [buffer.tobytes, buffer.to_a.pack(directive)]
    end
    assert_refused(/ragged/) { floats([[1, 2], [3]]) }
  end

  def test_long_rows_are_packed_to_their_ends
    rows = Array.new(5) { |row| Array.new(100_003) { (_1 + row) % 251 } }
    { uint8: "C*", float32: "f*", int64: "q*" }.each do |dtype, directive|
      [rows, rows.flatten].each { assert_equal rows.flatten.pack(directive), Kernport.array(_1, dtype).tobytes }
    end
    rows[-1][-1] = 256

    assert_refused(/256/) { Kernport.array(rows, :uint8) }
  end

  def test_what_is_odd_in_a_late_piece_of_a_long_array
    numbers = Array.new(300_001) { _1 }
    used = Kernport.device.memory.used

    assert_refused(/index 300001/) { Kernport.array([*numbers, 0.5], :int64) }
    assert_refused(/ragged/) { Kernport.array(numbers.each_slice(100).to_a, :int64) }
    assert_operator Kernport.device.memory.used, :<=, used
    assert_equal [*numbers, 2**62], Kernport.array([*numbers, 2**62], :int64, memory: :pinned).to_a
  end
end
