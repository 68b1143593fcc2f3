# frozen_string_literal: true

require_relative "core"
require_relative "core/parameter_block"
require_relative "cu/enums"
require_relative "cu/errors"
require_relative "cu/structs"
require_relative "cu/device_ptr"
require_relative "cu/device"
require_relative "cu/context"
require_relative "cu/memory"
require_relative "cu/module"
require_relative "cu/function"
require_relative "cu/streams"

module SGC
  # CUDA's driver API, which +require "rubycu"+ loads.
  module CU
    include Memory

    Core::DRIVER = Core::Api.new(Core::DRIVER_ERRORS, CUDevicePtr)

    # Starts the driver.
    module CUInit
      module_function

      # @return [nil]
      def init(flags = 0) = Core::DRIVER.call(:cuInit, flags)
    end

    module_function

    # @return [Integer] such as 13000 for CUDA 13.0
    def driver_version = Core::DRIVER.get(:int, :cuDriverGetVersion)
  end
end
