# frozen_string_literal: true

module Kernport
  # A queue of launches on the device in use, which may run beside those of other Streams. It is in
  # order with the default stream, which does every copy.
  class Stream
    include Owner

    # @api private
    attr_reader :handle

    def initialize
      own(Native.get(:uint64, :kp_stream_create), :kp_stream_release)
    end

    # Waits for its queued work, and raises if any of that failed.
    #
    # @return [void]
    def synchronize = Native.call(:kp_stream_synchronize, handle)

    def inspect = "#<Kernport::Stream>"
  end
end
