# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "kernport"
  spec.version = File.read("#{__dir__}/CMakeLists.txt")[/^project\(Kernport VERSION (\S+)/, 1]
  spec.summary = "Call the kernels of an unmodified CUDA source file, with every argument checked"
  spec.authors = ["The Kernport project"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"

  # The loader, the command and the compiled entry are built from these at installation.
  patterns = %w[CMakeLists.txt LICENSE README.md {abi,common,loader,kernels,docs}/**/* tools/{cmake,kernport}/**/*
                bindings/cpp/include/**/* bindings/{ruby,sgc}/{lib,sig,exe,examples}/**/*
                bindings/ruby/ext/*.rb bindings/ruby/entry/* bindings/CMakeLists.txt]
  spec.files = Dir.glob(patterns, base: __dir__).select { File.file?("#{__dir__}/#{_1}") }
  spec.extensions = ["bindings/ruby/ext/extconf.rb"]
  spec.require_paths = ["bindings/ruby/lib"]
  spec.bindir = "bindings/ruby/exe"
  spec.executables = ["kernport"]
  spec.add_dependency "ffi", "~> 1.15"
end
