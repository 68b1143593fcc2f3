# frozen_string_literal: true

require "kernport"

# Needs no compiler where it is installed.
module Brighten
  KERNELS = Kernport.load("#{__dir__}/libkernels.so")

  def self.call(pixels, gain) = pixels.tap { KERNELS.brighten(pixels, pixels.size, gain, threads: pixels.size) }
end
