# frozen_string_literal: true

require "tmpdir"
require_relative "support"

class CompileTest < Minitest::Test
  include Support

  SOURCE = 'extern "C" __global__ void add(const int* x, float* y, int n) { y[threadIdx.x] = x[threadIdx.x] + n; }'

  def self.cubin
    @cubin ||= Dir.mktmpdir do |folder|
      File.write("#{folder}/a.cu", SOURCE)
      arch = Kernport.device.kind == "cuda" ? "native" : "sm_90"
      system("nvcc", "-cubin", "-arch=#{arch}", "#{folder}/a.cu", "-o", "#{folder}/a.cubin", exception: true)
      File.binread("#{folder}/a.cubin")
    end
  end

  def test_a_program_is_three_lines
    lib = Kernport.compile(SOURCE)
    lib.add([1, 2, 3], result = [0] * 3, 10)

    assert_equal [11.0, 12.0, 13.0], result
    assert_refused(/differ in length \(3 and 1\). Give threads:/) { lib.add([1, 2, 3], [0], 10) }
  end

  def test_bad_input
    assert_refused(/<source>\(1\)/, Kernport::CompileError) { Kernport.compile("junk") }
    assert_refused(/source's text/) { Kernport.compile(nil) }
    assert_refused(/empty/, Kernport::LibraryError) { Kernport.load(data: "") }
    assert_refused(/either a path or data/) { Kernport.load }
    assert_refused(/real number/) { Kernport::Scalar.new("1", :int32) }
  end

  def test_an_image_in_memory_takes_a_signature
    lib = Kernport.load(data: self.class.cubin, signatures: "add(const int* x, float* y, int n)")

    assert_equal "add(const int* x, float* y, int n)", lib["add"].signature
    return assert_refused(/and no PTX/, Kernport::LaunchError) { lib.add([1], [0], 1) } unless gpu?

    lib.add([1], result = [0], n: -3)

    assert_equal [-2.0], result
  end

  def test_an_image_takes_typed_values
    skip "needs a GPU" unless gpu?
    lib = Kernport.load(data: self.class.cubin)
    y = Kernport.zeros(1, :float32)
    assert_refused(/typed scalar/) { lib.add(ints(1), y, 5) }
    lib.add(ints(1), y, Kernport::Scalar.new(5, :int32))

    assert_equal [6.0], y.to_a
  end

  def gpu? = Kernport.device.kind == "cuda"
end
