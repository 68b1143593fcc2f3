# frozen_string_literal: true

module SGC
  module CU
    # A queue of work in the context that was current when it was made.
    class CUStream < Core::Stream
      # @return [CUStream]
      def self.create(flags = 0) = new(api, :cuStreamCreate, flags)

      def self.api = Core::DRIVER
      private_class_method :api
    end

    # A point in a stream.
    class CUEvent < Core::Event
      def self.api = Core::DRIVER
      def self.event_flags = CUEventFlags
      private_class_method :api, :event_flags
    end
  end
end
