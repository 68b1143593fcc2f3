# frozen_string_literal: true

module SGC
  module Core
    # The stream of both APIs.
    class Stream < Resource
      # @api private
      # Anything but a stream means the default one.
      def self.handle_of(api, stream) = (stream.live_handle(api) if stream.is_a?(Stream))

      # Makes the default stream wait for an event.
      #
      # @return [nil]
      def self.wait_event(event, flags = 0) = api.call(:cuStreamWaitEvent, nil, Event.handle_of(api, event), flags)

      # @return [nil]
      def destroy = release(:cuStreamDestroy_v2)

      # @return [Boolean] whether all its work is done
      def query = @api.done?(:cuStreamQuery, handle)

      # @return [self]
      def synchronize = wait(:cuStreamSynchronize)

      # Makes its later work wait for an event.
      #
      # @return [self]
      def wait_event(event, flags = 0)
        @api.call(:cuStreamWaitEvent, handle, Event.handle_of(@api, event), flags)
        self
      end
    end
  end
end
