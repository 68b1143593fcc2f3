# frozen_string_literal: true

# The module is described in kernport.rb.
module Kernport
  # The folder with the loader and the command: the precompiled gem's, the source gem's, or the checkout's; or nil.
  #
  # @api private
  PREFIX = [File.expand_path("../../prefix", __dir__), *$LOAD_PATH.map { File.expand_path("kernport_prefix", _1) },
            File.expand_path("../../../../build", __dir__)].find { File.exist?("#{_1}/lib/libkernport.so") }
end
