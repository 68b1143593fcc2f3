# frozen_string_literal: true

require "pathname"
require "tmpdir"
require_relative "support"

class LibraryTest < Minitest::Test
  include Support

  def out = @out ||= Kernport.zeros(1, :int32)

  def test_the_short_form_works_the_first_time_and_after
    [1, 2].each do |n|
      basic.add_two(n, 40, out, threads: 1)

      assert_equal [n + 40], out.to_a
    end
    assert_respond_to basic, :vadd
    refute_respond_to basic, :to_ary
    assert_refused(/Did you mean vadd/, KeyError) { basic.vaddd }
  end

  def test_a_clash_points_to_the_long_form
    { close: 7, info: 8, reload: 9, display: 10 }.each do |name, expected|
      assert_refused(/lib\["#{name}"\]/, Kernport::Error) { basic.public_send(name, out, threads: 1) }
      basic[name].call(out, threads: 1)

      assert_equal [expected], out.to_a
    end
  end

  def test_the_name_of_a_private_method_is_no_clash
    basic.format(out, threads: 1)

    assert_equal [11], out.to_a
  end

  def test_it_describes_itself
    assert_includes basic.kernels, "add<float>"
    assert_equal [Kernport.device.kind], basic.info[:targets]
    assert_equal "#<Kernport::Kernel add_two(int a, int b, int* sum)>", basic[:add_two].inspect
  end

  def test_errors_descend_from_the_core_ones
    error = assert_raises(::ArgumentError) { basic.nothing(1, threads: 1) }
    assert_kind_of Kernport::Error, error
    refute_predicate error, :fatal?
  end

  def test_sizes_that_pack_would_wrap_are_refused
    [{ threads: (2**64) + 1 }, { grid: 1, block: (2**64) + 1 }, { threads: 1.0 }].each do |options|
      assert_refused(/64-bit integers/) { basic.nothing(**options) }
    end
  end

  def test_a_kernel_outlives_its_library_under_collection
    kernel = Kernport.load("#{TESTS}/kernels/basic.cu")["add_two"]
    GC.start
    GC.compact
    kernel.call(1, 2, out, threads: 1)

    assert_equal [3], out.to_a
  end

  def test_a_block_closes_the_library
    kernel = Kernport.load(Pathname(TESTS) / "kernels/basic.cu") { |library| library["nothing"] }
    assert_refused(/closed/, Kernport::LibraryError) { kernel.call(threads: 1) }
  end

  def test_build_options_and_compile_errors
    Dir.mktmpdir do |folder|
      File.write(path = "#{folder}/é.cu", "\n__global__ void answer(int* out) { *out = N; }")
      assert_refused(/é\.cu\(2\): error: identifier "N"/, Kernport::CompileError) { Kernport.load(path) }
      Kernport.load(path, defines: { N: 6 }).answer(out, threads: 1)
    end

    assert_equal [6], out.to_a
  end

  def test_threads_launch_side_by_side
    kernel = basic["add_two"]
    sums = Array.new(4) do |id|
      Thread.new { Array.new(50) { |i| Kernport.zeros(1, :int32).tap { kernel.call(id, i, _1, threads: 1) }.to_a } }
    end

    assert_equal Array.new(4) { |id| Array.new(50) { |i| [id + i] } }, sums.map(&:value)
  end
end
