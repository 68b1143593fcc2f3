# frozen_string_literal: true

module SGC
  module Core
    # The event of both APIs. Its class has the private method +event_flags+, which gives its enum.
    class Event < Resource
      # @api private
      def self.handle_of(api, event) = api.expect(Event, event).live_handle(api)

      # @param flags [Array<Symbol, Integer, Array>] +:DEFAULT+, +:BLOCKING_SYNC+ or +:DISABLE_TIMING+
      def self.create(*flags) = new(api, :cuEventCreate, api.flags(event_flags, flags))

      # Waits for both events.
      #
      # @return [Float] the milliseconds between them; NaN if one is not recorded, or has no timing
      def self.elapsed_time(start, stop)
        handles = [start, stop].map { handle_of(api, _1) }
        handles.each { api.call(:cuEventSynchronize, _1) }
        time = FFI::MemoryPointer.new(:float)
        api.try(:cuEventElapsedTime_v2, time, *handles).zero? ? time.read_float : Float::NAN
      end

      # @return [nil]
      def destroy = release(:cuEventDestroy_v2)

      # @return [Boolean] whether the work before it is done
      def query = @api.done?(:cuEventQuery, handle)

      # @return [self]
      def synchronize = wait(:cuEventSynchronize)

      # @return [self]
      def record(stream = 0)
        @api.call(:cuEventRecord, handle, Stream.handle_of(@api, stream))
        self
      end
    end
  end
end
