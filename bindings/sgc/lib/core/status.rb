# frozen_string_literal: true

module SGC
  module Core
    # The error numbers that the layer raises or looks for. The driver and the runtime agree on every
    # number that both have.
    module Status
      INVALID_VALUE = 1
      INVALID_CONFIGURATION = 9
      MISSING_CONFIGURATION = 52
      NO_DEVICE = 100
      INVALID_DEVICE = 101
      INVALID_IMAGE = 200
      INVALID_CONTEXT = 201
      NO_BINARY_FOR_GPU = 209
      FILE_NOT_FOUND = 301
      INVALID_HANDLE = 400
      NOT_FOUND = 500
      NOT_READY = 600
      PEER_ACCESS_NOT_ENABLED = 705
      CONTEXT_IS_DESTROYED = 709
      LAUNCH_FAILED = 719
      UNKNOWN = 999

      # Errors that are newer than the interface, by the error that stood for them then.
      NEWER = {
        NO_DEVICE => [34], # a stub for a driver
        INVALID_DEVICE => [217], # no peer access
        INVALID_IMAGE => [218, 222], # bad PTX, or too new
        LAUNCH_FAILED => [700, 710, *714..718] # a kernel's faults
      }.flat_map { |old, newer| newer.product([old]) }.to_h.freeze

      # The members of an enum of errors, in which ECCUncorrectable is ERROR_ECC_UNCORRECTABLE.
      def self.members(statuses)
        boundary = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/
        { SUCCESS: 0, **statuses.transform_keys { :"ERROR_#{_1.to_s.gsub(boundary, "_").upcase}" } }
      end
    end
  end
end
