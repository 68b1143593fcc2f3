# frozen_string_literal: true

require "minitest/autorun"
require "kernport"

SKIPPED = 77 # what CTest is told to report as skipped
TESTS = File.expand_path("..", __dir__)
LIBRARIES = Hash.new { |all, name| all[name] = Kernport.load("#{TESTS}/kernels/#{name}") }

module Support
  COMPILED = RUBY_ENGINE == "ruby" && ENV["KERNPORT_COMPILED_ENTRY"] != "0"
  SLOW = 40_000_000 # ticks: long enough that the host is well ahead of a kernel on a GPU

  def basic = LIBRARIES["basic.cu"]
  def runtime = LIBRARIES["runtime.cu"]
  def ints(*values) = Kernport.array(values, :int32)
  def floats(values) = Kernport.array(values, :float32)

  def collect = RUBY_ENGINE == "jruby" ? Java::JavaLang::System.gc : GC.start

  def unsanitized(reason) = ENV.key?("KERNPORT_SANITIZED") && skip("not under compute-sanitizer: #{reason}")

  # The block must call the binding's method +name+ just if there is no compiled entry. JRuby never
  # has one, and loses keywords while it is traced.
  def assert_entry_spares(name, message = nil, &)
    return yield if RUBY_ENGINE == "jruby"

    called = false
    TracePoint.new(:call) { |point| called ||= point.method_id == name }.enable(&)

    assert_equal !COMPILED, called, message
  end

  def assert_refused(cause, error = Kernport::ArgumentError, &)
    assert_match cause, assert_raises(error, &).message
  end
end

# A test that asserts nothing fails, and a file whose tests were all skipped is reported as skipped.
module HonestOutcomes
  class << self
    attr_accessor :any_ran
  end

  def after_teardown
    super
    return if skipped?

    HonestOutcomes.any_ran = true
    flunk "it asserted nothing" if assertions.zero? && failures.empty?
  end
end
Minitest::Test.prepend(HonestOutcomes)
Minitest.after_run { exit SKIPPED unless HonestOutcomes.any_ran }
