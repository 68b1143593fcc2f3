# frozen_string_literal: true

# kernport build kernels.cu -o lib/libkernels.so -- -arch=all && gem build
Gem::Specification.new do |spec|
  spec.name = "brighten"
  spec.version = "1.0"
  spec.summary = "A gem with its own kernels"
  spec.authors = ["The Kernport project"]
  spec.required_ruby_version = ">= 3.1"
  spec.platform = Gem::Platform::CURRENT
  spec.files = %w[lib/brighten.rb lib/libkernels.so]
  spec.add_dependency "kernport"
end
