# frozen_string_literal: true

NEEDS_GPU = true
require_relative "sgc_support"

# Whole programs, each in a process of its own.
class SgcProgramsTest < Minitest::Test
  include SgcSupport

  EXAMPLES = File.expand_path("../bindings/sgc/examples", TESTS)
  SUMS = "#{Array.new(10) { 101 * _1 }.join(" ")}\n".freeze
  PRELUDE = <<~RUBY.freeze
    require "rubycu"
    require "rubycuda"
    include SGC::CU, SGC::CU::Error, SGC::Cuda, SGC::Cuda::Error

    def own
      a = Kernport.array([1, 2, 3], :float32)
      c = Kernport.zeros(3, :float32)
      Kernport.load(#{File.expand_path("../kernels/examples/vadd.cu", TESTS).dump}).vadd(a, a, c, 3, threads: 3)
      p c.to_a
    end
  RUBY
  OWN = "[2.0, 4.0, 6.0]\n"

  def vadd(name) = Nvcc.build(name, from: "#{EXAMPLES}/sgc_vadd.cu")
  def script(text, *arguments) = ruby("-e", PRELUDE + text, *arguments)

  def test_the_driver_example = assert_equal(SUMS, ruby("#{EXAMPLES}/sgc_driver.rb", vadd("vadd.ptx")))
  def test_the_runtime_example = assert_equal(SUMS, ruby("#{EXAMPLES}/sgc_runtime.rb", vadd("libvadd.so")))

  def test_kernport_works_afterwards
    assert_equal (SUMS + OWN) * 2, script(<<~RUBY, vadd("vadd.ptx"), vadd("libvadd.so"))
      %w[driver runtime].each do |name|
        load File.join(#{EXAMPLES.dump}, "sgc_\#{name}.rb")
        ARGV.shift
        own
      end
    RUBY
  end

  def test_kernport_works_after_resets
    assert_equal [OWN, SUMS, OWN, SUMS, OWN].join, script(<<~RUBY, vadd("libvadd.so"))
      own
      CudaDevice.reset
      load #{"#{EXAMPLES}/sgc_runtime.rb".dump}
      own
      CudaThread.exit
      load #{"#{EXAMPLES}/sgc_runtime.rb".dump}
      CudaDevice.reset
      own
    RUBY
  end

  def test_kernport_leaves_a_programs_context_current
    assert_equal "#{OWN}true\n#{OWN}true\n#{OWN}", script(<<~RUBY)
      CUInit.init
      context = CUContext.create(CUDevice.get(0))
      2.times do
        own
        p CUContext.current == context && CUDevice.malloc(4).attribute(:CONTEXT) == context
        CudaDevice.reset
      end
      context.destroy
      own
    RUBY
  end

  def test_the_driver_needs_starting_and_a_context
    assert_match(/CUDeviceNotInitializedError.*\nnil\n.*CUInvalidContextError/, script(<<~RUBY))
      CUDevice.count rescue p $!
      CUInit.init
      p CUContext.current
      CUDevice.malloc(4) rescue p $!
    RUBY
  end

  def test_a_fault_is_a_launch_failure
    unsanitized "it faults on purpose"
    assert_match(/CudaLaunchFailureError.*ILLEGAL_ADDRESS/, script(<<~RUBY, vadd("libvadd.so")))
      CudaFunction.load_lib_file(ARGV[0]).configure(Dim3.new(1), Dim3.new(1)).setup(*[MemoryPointer.new] * 3, 1)
      CudaFunction.new("vadd").launch && CudaDevice.synchronize rescue p $!
    RUBY
  end
end
