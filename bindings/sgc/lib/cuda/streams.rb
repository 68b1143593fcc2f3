# frozen_string_literal: true

module SGC
  module Cuda
    # A queue of work on the device that was current when it was made.
    class CudaStream < Core::Stream
      # @return [CudaStream]
      def self.create = new(api, :cuStreamCreate, 0)

      def self.api = Core::RUNTIME
      private_class_method :api

      # Also makes its handle null.
      #
      # @return [nil]
      def destroy = super.tap { @handle = FFI::Pointer::NULL }
    end

    # A point in a stream.
    class CudaEvent < Core::Event
      def self.api = Core::RUNTIME
      def self.event_flags = CudaEventFlags
      private_class_method :api, :event_flags

      # Also makes its handle null.
      #
      # @return [nil]
      def destroy = super.tap { @handle = FFI::Pointer::NULL }
    end
  end
end
