# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "kernport"
  spec.version = File.read("#{__dir__}/CMakeLists.txt")[/^project\(Kernport VERSION (\S+)/, 1]
  spec.summary = "Call the kernels of an unmodified CUDA source file, with every argument checked"
  spec.authors = ["The Kernport project"]
  spec.license = "MIT"
  spec.required_ruby_version = ">= 3.1"

  patterns = %w[LICENSE README.md docs/**/* bindings/{ruby,sgc}/{lib,sig,exe,examples}/**/* kernels/examples/*]
  if ENV.key?("KERNPORT_GEM_PLATFORM") # tools/packaging/build.sh has put the binaries there
    spec.platform = ENV.fetch("KERNPORT_GEM_PLATFORM")
    patterns += %w[bindings/ruby/prefix/**/* bindings/kernport.libs/*]
  else
    spec.extensions = ["bindings/ruby/ext/extconf.rb"]
    patterns += %w[CMakeLists.txt {abi,common,loader,kernels}/**/* tools/{cmake,kernport}/**/*
                   bindings/cpp/include/**/* bindings/ruby/ext/*.rb bindings/ruby/entry/* bindings/CMakeLists.txt]
  end
  spec.files = Dir.glob(patterns, base: __dir__).select { File.file?("#{__dir__}/#{_1}") }
  spec.require_paths = ["bindings/ruby/lib"]
  spec.bindir = "bindings/ruby/exe"
  spec.executables = ["kernport"]
  spec.add_dependency "ffi", "~> 1.15"
end
