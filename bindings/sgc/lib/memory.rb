# frozen_string_literal: true

require "ffi"
require_relative "core/numbers"
require_relative "memory/memory_pointer"
require_relative "memory/buffer"

# The interface of SGC Ruby CUDA, for programs that were written against it.
module SGC
  private_constant :Core

  # Host memory and raw addresses. {CU} and {Cuda} include it.
  module Memory
  end
end
