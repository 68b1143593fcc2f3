# frozen_string_literal: true

require "json"
require_relative "support"

class MarshalTest < Minitest::Test
  include Support

  def copy_of(value) = Marshal.load(Marshal.dump(value))

  def test_a_library_and_its_kernel_stay_one
    lib = Kernport.load("#{TESTS}/kernels/plugin.cu", defines: { VERSION: 1, NUMBER: "int" })
    lib.answer(out = ints(0, 0), 0, threads: 1)
    other, kernel, place = copy_of([lib, lib[:answer], out])
    other.globals[:offset].write([40])
    kernel.call(place, 2, threads: 1)

    assert_equal [[1, 42], [1, -1]], [place.to_a, out.to_a]
  end

  def test_a_buffer_goes_by_value
    twin = copy_of(Kernport.array([[1, 2], [3, 4]], :int16, memory: :pinned)[1..])

    assert_equal [[[3, 4]], :int16, :pinned], [twin.to_a, twin.dtype, twin.memory]
    assert_refused(/has a pointer in it/) { Marshal.dump(Kernport.zeros(1, runtime.types[:Pair])) }
  end

  def test_dumps_of_version_1_open
    stored = [JSON.parse(File.read("#{TESTS}/abi/v1/pickles.json"))["ruby"]].pack("H*")
    kernel, steps = Marshal.load(stored) # rubocop:disable Security/MarshalLoad -- it is the project's own

    assert_equal "store(int* out, int32_t value)", kernel.signature
    assert_equal [{ tag: 1, by: 2.5, mode: "multiply" }], steps.to_a
  end
end
