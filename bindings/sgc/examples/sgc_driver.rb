# frozen_string_literal: true

# Adds two vectors through SGC Ruby CUDA's driver API:
#   nvcc --ptx sgc_vadd.cu -o vadd.ptx && ruby sgc_driver.rb vadd.ptx
require "rubycu"

include SGC::CU # rubocop:disable Style/MixinUsage

CUInit.init
context = CUContext.create(CUDevice.get(0))
vadd = CUModule.new.load(ARGV.fetch(0, "vadd.ptx")).function("vadd")

bytes = 10 * Buffer.element_size(:int)
a, b, c = Array.new(3) { Buffer.new(:int, 10) }
da, db, dc = Array.new(3) { CUDevice.malloc(bytes) }
10.times do |i|
  a[i] = i
  b[i] = 100 * i
end

CUMemory.memcpy_htod(da, a, bytes)
CUMemory.memcpy_htod(db, b, bytes)
vadd.launch_kernel(1, 1, 1, 10, 1, 1, 0, 0, [da, db, dc, 10])
CUMemory.memcpy_dtoh(c, dc, bytes)
puts Array.new(10) { c[_1] }.join(" ")

[da, db, dc].each(&:free)
context.destroy
