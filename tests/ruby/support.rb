# frozen_string_literal: true

require "minitest/autorun"
require "kernport"

TESTS = File.expand_path("..", __dir__)
LIBRARIES = Hash.new { |all, name| all[name] = Kernport.load("#{TESTS}/kernels/#{name}") }

module Support
  SLOW = 40_000_000 # ticks: long enough that the host is well ahead of a kernel on a GPU

  def basic = LIBRARIES["basic.cu"]
  def runtime = LIBRARIES["runtime.cu"]
  def ints(*values) = Kernport.array(values, :int32)

  def collect = RUBY_ENGINE == "jruby" ? Java::JavaLang::System.gc : GC.start

  def unsanitized(reason) = ENV.key?("KERNPORT_SANITIZED") && skip("not under compute-sanitizer: #{reason}")

  def assert_refused(cause, error = Kernport::ArgumentError, &)
    assert_match cause, assert_raises(error, &).message
  end
end
