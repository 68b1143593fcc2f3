# frozen_string_literal: true

require_relative "memory"
require_relative "core/enum"
require_relative "core/structure"
require_relative "core/status"
require_relative "core/driver"
require_relative "core/api"
require_relative "core/loans"
require_relative "core/context"
require_relative "core/device"
require_relative "core/settings"
require_relative "core/resource"
require_relative "core/stream"
require_relative "core/event"
require_relative "core/operand"
require_relative "core/copy"
require_relative "core/signature"
require_relative "core/image"
require_relative "core/program"
require_relative "core/function"

module SGC
  # What the two APIs share. It is apart from them because programs include them at the top level.
  module Core
    NO_TEXTURE_REFERENCES = "CUDA no longer has texture or surface references. Use Kernport::Texture."
  end
end
