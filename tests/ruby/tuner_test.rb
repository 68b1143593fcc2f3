# frozen_string_literal: true

require_relative "support"
require "timeout"
require "tmpdir"

class TunerTest < Minitest::Test
  include Support

  # Of the ways to go wrong, 1 does not compile and 2 is off by one.
  SOURCE = <<~CUDA
    #ifndef WAY
    #define WAY 0
    #endif
    static_assert(WAY != 1, "not this way");
    __global__ void add(const int* a, int* sum, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) sum[i] += a[i] + (WAY == 2);
    }
    template <int EACH> __global__ void twice(int* x) {
      for (int k = 0; k < EACH; ++k) x[threadIdx.x * EACH + k] *= 2;
    }
    template __global__ void twice<1>(int*);
  CUDA
  LIBRARY = Kernport.compile(SOURCE)

  def setup
    @a = ints(1, 2, 3, 4)
    @sum = ints(10, 10, 10, 10)
  end

  def tuner(**options) = LIBRARY["add"].tuner(remember: false, **options)

  def test_candidates_that_do_not_work_are_reported_and_passed_over
    add = tuner(defines: { WAY: 0..2 }, blocks: [2, 4096], where: ->(c) { c[:WAY].zero? || c[:block] == 2 },
                reference: { WAY: 0 }, progress: true)
    report = nil
    _, printed = capture_io { report = add.tune(@a, @sum, 4, threads: 4) }

    assert_equal %i[ok not_launched not_built wrong], report.candidates.map(&:status)
    assert_equal({ WAY: 0, block: 2 }, report.best.config)
    assert_equal "element 0 of sum is 12, not 11", report.passed_over.last.reason
    assert_match(/WAY=1, block=2: does not compile: .*not this way/, report.to_s)
    assert_includes printed, "4 built, 4/4 tried"
    assert_equal [10] * 4, @sum.to_a
  end

  def test_it_is_called_and_bound_like_the_kernel
    add = tuner(blocks: [1, 2])
    assert_silent { add.call(@a, @sum, n: 4, grid: ->(c) { 4 / c[:block] }) }
    add.bind(@a, @sum, 4, threads: 4).call
    list = [0, 0, 0]
    add.call([5, 6, 7], list, 3, threads: 3)

    assert_equal [12, 14, 16, 18], @sum.to_a
    assert_equal [5, 6, 7], list
    assert_raises(KeyError) { add.call(@a, @sum, 4, threads: ->(c) { c[:blok] }) }
  end

  def test_template_arguments_and_a_reference_from_a_proc
    twice = LIBRARY["twice<1>"].tuner(template: { each: [2, 3] }, remember: false,
                                      reference: ->(x) { { x: x.to_a.map { _1 * 2 } } })
    threads = ->(c) { 4 / c[:each] }

    assert_equal %i[ok wrong], twice.tune(@a, threads:).candidates.map(&:status)
    twice.call(@a, threads:)

    assert_equal [2, 4, 6, 8], @a.to_a
  end

  def test_the_winner_is_remembered_for_the_shapes
    with_cache do
      tune = ->(a) { tuner(blocks: [1, 2], remember: true).tune(a, @sum, 2, threads: 2).remembered? }

      assert_equal [false, true, false], [@a, ints(0, 0, 0, 0), ints(0, 0)].map(&tune)
    end
  end

  def test_what_makes_no_sense
    assert_refused(/nothing to tune/) { tuner }
    assert_refused(/defines needs a Hash of Arrays/) { tuner(defines: ["WAY=1"]) }
    assert_refused(/WAY needs an Array of one or more values/) { tuner(defines: { WAY: 1 }) }
    assert_refused(/where needs a Proc/) { tuner(blocks: [1], where: true) }
    assert_refused(/a Proc, false, or a Hash of block/) { tuner(blocks: [1], reference: { sum: [1] }) }
    assert_refused(/tolerance needs a Numeric/) { tuner(blocks: [1], tolerance: "0.1") }
    assert_refused(/needs a Hash of arrays/) { tuner(blocks: [1], reference: proc { [1] }).call(@a, @sum, 4, grid: 4) }
    assert_refused(/give different results/) { tuner(defines: { WAY: [0, 2] }).call(@a, @sum, 4, threads: 4) }
  end

  # The header is a pipe, for which the compiler would wait for ever.
  def test_a_timeout_stops_it
    Dir.mktmpdir do |folder|
      File.mkfifo(pipe = "#{folder}/pipe.h")
      add = Kernport.compile("#ifdef WAIT\n#include \"#{pipe}\"\n#endif\n#{SOURCE}")["add"]

      assert_raises(Timeout::Error) do
        Timeout.timeout(0.2) { add.tuner(defines: { WAIT: [1] }).call(@a, @sum, 4, threads: 4) }
      end
      assert_equal [10] * 4, @sum.to_a
    end
  end

  private

  def with_cache
    before = ENV.fetch("KERNPORT_CACHE_DIR", nil)
    Dir.mktmpdir do |folder|
      ENV["KERNPORT_CACHE_DIR"] = folder
      yield
    ensure
      ENV["KERNPORT_CACHE_DIR"] = before
    end
  end
end
