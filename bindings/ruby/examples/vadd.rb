# frozen_string_literal: true

# Adds two vectors with a CUDA kernel.
require "kernport"

lib = Kernport.load(File.expand_path("../../../kernels/examples/vadd.cu", __dir__))
a = Kernport.array([1, 2, 3], :float32)
b = Kernport.array([10, 20, 30], :float32)
c = Kernport.zeros(3, :float32)
lib.vadd(a, b, c, 3, threads: 3)
puts "#{Kernport.device.kind}: #{c.to_a.map { |x| format("%g", x) }.join(" ")}"
