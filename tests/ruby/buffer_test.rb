# frozen_string_literal: true

require_relative "support"

class BufferTest < Minitest::Test
  include Support

  def test_elements_make_the_round_trip
    { int8: [-128, 127], uint32: [0, (2**32) - 1], uint64: [0, (2**64) - 1], int64: [-(2**63), 1],
      float32: [0.5, Float::INFINITY], float64: [0.1, 2], bool: [true, false] }.each do |dtype, values|
      buffer = Kernport.array(values, dtype)

      assert_equal values, buffer.to_a
      assert_equal values, Kernport.frombytes(buffer.tobytes, dtype).to_a
    end
  end

  def test_bytes_are_the_native_layout
    assert_equal [1.5, -2].pack("f*"), Kernport.array([1.5, -2], :float32).tobytes
  end

  def test_data_that_pack_would_wrap_or_truncate_is_refused
    assert_refused(/index 1 .* got 256/) { Kernport.array([1, 256], :uint8) }
    assert_refused(/index 0/) { Kernport.array([(2**64) + 1], :int64) }
    assert_refused(/got 2.5/) { Kernport.array([1, 2.5], :int32) }
    assert_refused(/got 1e\+300/) { Kernport.array([1e300], :float32) }
    assert_refused(/the text "2"/) { Kernport.array([1, "2"], :int32) }
  end

  def test_other_bad_data_is_refused
    assert_refused(/ragged/) { Kernport.array([[1, 2], [3]], :int32) }
    assert_refused(/needs an Array/) { Kernport.array(3, :int32) }
    assert_refused(/unknown dtype "float"/) { Kernport.array([1], :float) }
    assert_refused(/whole number/) { Kernport.frombytes("12345", :int32) }
    assert_refused(/shape/) { Kernport.zeros(2.5, :int32) }
  end

  def test_shapes
    nested = [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]]
    buffer = Kernport.array(nested, :int16)

    assert_equal [[2, 3, 2], :int16, 12, 24], [buffer.shape, buffer.dtype, buffer.size, buffer.nbytes]
    assert_equal nested, buffer.to_a
    assert_equal [[], []], Kernport.zeros([2, 0], :int8).to_a
    assert_equal [0, 1, 2], Kernport.array(0..2, "int8").to_a
  end

  def test_write
    buffer = Kernport.zeros([2, 3], :int8).write([1, 2, 3, 4, 5, 6])

    assert_refused(/shape/) { buffer.write([[1, 2], [3, 4], [5, 6]]) }
    assert_refused(/has 6 elements/) { buffer.write([1]) }
    assert_equal [[1, 2, 3], [4, 5, 6]], Kernport.array(buffer, :int8).to_a
  end

  def test_a_block_frees_the_buffer
    kept = nil

    assert_equal [0], Kernport.zeros(1, :int32) { |buffer| (kept = buffer).to_a }
    assert_refused(/freed/) { kept.to_a }
    assert_nil kept.free
  end

  def test_running_out_of_memory_is_reported_once
    assert_refused(/out of memory/, Kernport::OutOfMemoryError) { Kernport.zeros(2**46, :uint8) }
    assert_equal [0], Kernport.zeros(1, :uint8).to_a
  end

  def test_a_handle_is_never_duplicated
    assert_refused(/cannot be copied/, TypeError) { Kernport::Stream.new.dup }
    assert_refused(/cannot be copied/, TypeError) { Marshal.dump(Kernport::Stream.new) }
  end
end
