# frozen_string_literal: true

# Adds two vectors through SGC Ruby CUDA's runtime API:
#   nvcc -shared -Xcompiler -fPIC sgc_vadd.cu -o libvadd.so && ruby sgc_runtime.rb libvadd.so
require "rubycuda"

include SGC::Cuda # rubocop:disable Style/MixinUsage

CudaFunction.load_lib_file(ARGV.fetch(0, "libvadd.so"))

bytes = 10 * Buffer.element_size(:int)
a, b, c = Array.new(3) { Buffer.new(:int, 10) }
da, db, dc = Array.new(3) { CudaDeviceMemory.malloc(bytes) }
10.times do |i|
  a[i] = i
  b[i] = 100 * i
end

CudaMemory.memcpy_htod(da, a, bytes)
CudaMemory.memcpy_htod(db, b, bytes)
CudaFunction.configure(Dim3.new(1), Dim3.new(10))
CudaFunction.setup(da, db, dc, 10)
CudaFunction.new("vadd").launch
CudaMemory.memcpy_dtoh(c, dc, bytes)
puts Array.new(10) { c[_1] }.join(" ")

[da, db, dc].each(&:free)
