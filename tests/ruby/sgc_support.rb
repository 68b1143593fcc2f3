# frozen_string_literal: true

require "fileutils"
require "open3"
require "tmpdir"
require "rubycu"
require "rubycuda"

# This comes before minitest, whose exit handler would otherwise run.
exit 77 if defined?(NEEDS_GPU) && !Kernport.device.cuda?

require_relative "support"

# Without a GPU, what would reach the driver can only be seen from inside.
CORE = SGC.module_eval("Core", __FILE__, __LINE__)

# Builds files with plain nvcc, each once.
module Nvcc
  folders = [*ENV.fetch("PATH").split(":"), *ENV.values_at("CUDA_HOME", "CUDA_PATH").compact.map { "#{_1}/bin" },
             "/usr/local/cuda/bin"]
  PROGRAM = File.realpath(folders.map { "#{_1}/nvcc" }.find { File.executable?(_1) })
  TOOLKIT = File.expand_path("../..", PROGRAM)
  FOLDER = Dir.mktmpdir("sgc")
  Minitest.after_run { FileUtils.remove_entry(FOLDER) }

  FLAGS = { ".ptx" => %w[--ptx], ".cubin" => %w[--cubin], ".fatbin" => %w[--fatbin], ".o" => %w[-c],
            ".so" => %W[-shared -Xcompiler -fPIC -L#{TOOLKIT}/lib], "" => %W[-L#{TOOLKIT}/lib] }.freeze

  # The name's ending says what to make.
  def self.build(name, *flags, from: "#{TESTS}/kernels/sgc.cu")
    path = "#{FOLDER}/#{name}"
    return path if File.exist?(path)

    output, status = Open3.capture2e(PROGRAM, *FLAGS.fetch(File.extname(name)), *flags, *from, "-o", path)
    status.success? ? path : raise("nvcc did not build #{name}:\n#{output}")
  end

  def self.write(name, text) = "#{FOLDER}/#{name}".tap { File.binwrite(_1, text) }

  def self.reference
    @reference ||= JSON.parse(Open3.capture2(build("reference", from: "#{TESTS}/kernels/sgc_reference.cu")).first)
  end
end

module SgcSupport
  include Support
  include SGC::CU
  include SGC::CU::Error
  include SGC::Cuda
  include SGC::Cuda::Error

  LONG = 1_000_000_000 # ticks: about half a second

  def ptx = Nvcc.build("sgc.ptx")
  def library = Nvcc.build("libsgc.so")
  def reference = Nvcc.reference

  def buffer(type, *values) = Buffer.new(type, values.size).tap { |all| values.each_with_index { all[_2] = _1 } }
  def elements(buffer) = Array.new(buffer.size) { buffer[_1] }

  # The same for maxTexture1D and max_texture1d.
  def bare(name) = name.to_s.delete("_").downcase

  # The test's class gives +allocate+ and +copies+.
  def upload(type, *values)
    bytes = values.size * Buffer.element_size(type)
    allocate(bytes).tap { copies.memcpy_htod(_1, buffer(type, *values), bytes) }
  end

  def download(pointer, type, size)
    elements(Buffer.new(type, size).tap { copies.memcpy_dtoh(_1, pointer, size * _1.element_size) })
  end

  def ruby(*arguments, environment: {})
    output, status = Open3.capture2e(environment, "timeout", "-s", "KILL", "120", RbConfig.ruby, "-w", *arguments)
    assert_predicate status, :success?, output
    output
  end
end
