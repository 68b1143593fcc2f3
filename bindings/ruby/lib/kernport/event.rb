# frozen_string_literal: true

module Kernport
  # A mark in a stream's work, which can be waited for and timed.
  class Event
    include Owner

    def initialize
      own(Native.get(:uint64, :kp_event_create), :kp_event_release)
    end

    # Marks the point that a stream, by default the current one, has reached.
    #
    # @return [self]
    def record(stream = nil) = tap { Native.call(:kp_event_record, handle, Stream.option(stream)) }

    # @return [Boolean] whether the work before the mark is done
    def done? = Native.get(:uint32, :kp_event_done, handle).positive?

    # Waits for the work before the mark.
    #
    # @return [void]
    def synchronize = Native.call(:kp_event_synchronize, handle)

    # Waits for both events.
    #
    # @return [Float] the device's time between them
    def seconds_since(start) = Native.get(:double, :kp_event_elapsed, Owner.handle_of(Event, start, "start"), handle)

    # @return [String]
    def inspect = "#<Kernport::Event>"
  end
end
