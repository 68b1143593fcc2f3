# frozen_string_literal: true

module Kernport
  # Each fiber's choice of a stream or a device. The loader knows only threads, so it is told for
  # the length of each call.
  #
  # @api private
  module Current
    class << self
      # The kp_stream that the fiber has chosen, or nil.
      def handle = Thread.current[:kernport_stream]

      # The Stream that it belongs to.
      def stream = Thread.current[:kernport_choice]

      def choose(stream)
        outer = self.stream
        set(stream)
        yield
      ensure
        set(outer)
      end

      # Runs a block that makes a call, and returns its status.
      def selected
        return yield unless handle

        previous = FFI::MemoryPointer.new(:uint64)
        begin
          status = Native.kp_stream_select(handle, previous)
          status.zero? ? yield : status
        ensure
          Native.kp_stream_select(previous.read_uint64, nil)
        end
      end

      private

      def set(stream)
        Thread.current[:kernport_choice] = stream
        Thread.current[:kernport_stream] = stream&.handle
      end
    end
  end
end
