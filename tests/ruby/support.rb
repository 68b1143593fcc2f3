# frozen_string_literal: true

require "minitest/autorun"
require "kernport"

TESTS = File.expand_path("..", __dir__)
LIBRARIES = Hash.new { |all, name| all[name] = Kernport.load("#{TESTS}/kernels/#{name}") }

module Support
  def basic = LIBRARIES["basic.cu"]

  def assert_refused(cause, error = Kernport::ArgumentError, &)
    assert_match cause, assert_raises(error, &).message
  end
end
