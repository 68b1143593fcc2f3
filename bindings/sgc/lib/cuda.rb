# frozen_string_literal: true

require_relative "core"
require_relative "core/runtime_api"
require_relative "core/libraries"
require_relative "cuda/enums"
require_relative "cuda/errors"
require_relative "cuda/structs"
require_relative "cuda/device_prop"
require_relative "cuda/device"
require_relative "cuda/memory"
require_relative "cuda/function"
require_relative "cuda/streams"

module SGC
  # CUDA's runtime API, which +require "rubycuda"+ loads. It needs no libcudart.
  module Cuda
    include Memory

    Core::RUNTIME = Core::RuntimeApi.new(Core::RUNTIME_ERRORS, MemoryPointer)
    Core::LIBRARIES = Core::Libraries.new(Core::RUNTIME)

    module_function

    # @return [Integer] such as 13000 for CUDA 13.0
    def driver_version = Core::RUNTIME.get(:int, :cuDriverGetVersion)

    # @return [Integer] the version of CUDA whose error numbers this API has
    def runtime_version = 13_000

    # @param error [Symbol, Integer] a member of {CudaError}
    # @return [String] its name in words
    def get_error_string(error)
      symbol = error.is_a?(Symbol) ? CudaError[CudaError[error]] : CudaError[error]
      return "unrecognized error code" unless symbol

      symbol == :SUCCESS ? "no error" : symbol.to_s.delete_prefix("ERROR_").downcase.tr("_", " ")
    end

    # @return [Integer] the number of the thread's last error, or 0
    def peek_at_last_error = Core::RUNTIME.thread.last_error

    # @return [Integer] the same, which is then forgotten
    def get_last_error # rubocop:disable Naming/AccessorMethodName
      Cuda.peek_at_last_error.tap { Core::RUNTIME.thread.last_error = 0 }
    end
  end
end
