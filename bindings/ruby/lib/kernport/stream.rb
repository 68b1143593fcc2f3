# frozen_string_literal: true

module Kernport
  # A queue of work on one device, which may run beside that of other Streams.
  class Stream
    include Owner

    class << self
      # Takes another library's cudaStream_t, on the device in use.
      #
      # @param address [Integer, #address]
      # @param owner [Object] is kept alive for as long as Kernport may use the stream
      # @return [Stream]
      def wrap(address, owner: nil)
        native = Pointer.of(address).address
        of(Loans.lend([address, owner]) { Native.get(:uint64, :kp_stream_wrap, Kernport.device.handle, native, _1) })
      end

      # @api private
      def of(handle, owned: true) = allocate.tap { _1.__send__(:take, handle, owned) }

      # The handle for a +stream+ option.
      #
      # @api private
      def option(stream)
        return stream&.handle || 0 if stream.nil? || stream.is_a?(Stream)

        raise Native.refusal("stream", stream.inspect)
      end
    end

    # Makes one on the device in use.
    #
    # @param priority [Integer] a lower one goes first
    def initialize(priority: 0)
      raise Native.refusal("kind", "priority", "an Integer", priority.inspect) unless priority.is_a?(Integer)

      take(Native.get(:uint64, :kp_stream_create, priority.clamp(-(2**31), (2**31) - 1)), true)
    end

    # Makes it the fiber's current stream for a block, and returns the block's value.
    def use = Current.choose(self) { yield self }

    # @return [Device]
    def device = Device.new(Native.get(:uint64, :kp_stream_device, handle))

    # @return [Integer] the priority that it was given, within the device's range
    def priority = Native.get(:int32, :kp_stream_priority, handle)

    # @return [Integer] its cudaStream_t, for another library
    def native = Native.get(:uint64, :kp_stream_native, handle)

    # @return [Boolean] whether all its queued work is done
    def done? = Native.get(:uint32, :kp_stream_done, handle).positive?

    # Waits for its queued work, and raises if any of that failed.
    #
    # @return [void]
    def synchronize = Native.call(:kp_stream_synchronize, handle)

    # Makes its later work wait for an event, or for the work that another stream has now.
    #
    # @param other [Event, Stream]
    # @return [void]
    def wait(other)
      return Native.call(:kp_stream_wait_event, handle, other.handle) if other.is_a?(Event)

      Native.call(:kp_stream_wait_stream, handle, Owner.handle_of(Stream, other, "wait"))
    end

    # @return [Boolean] whether the two stand for the same stream
    def ==(other) = other.is_a?(Stream) && other.handle == handle
    alias eql? ==

    # @return [Integer]
    def hash = handle.hash

    # @return [String]
    def inspect = "#<Kernport::Stream>"

    private

    def take(handle, owned) = owned ? own(handle, :kp_stream_release) : @handle = handle
  end
end
