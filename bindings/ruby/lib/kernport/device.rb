# frozen_string_literal: true

require "json"

module Kernport
  # A device's memory, in bytes. +free+ is what no process has taken. +used+ is by this process's
  # buffers and textures, other than pinned ones, and +peak+ is the most that it has been.
  # +reserved+ is what the pool holds, in use or not. +limit+ is nil if there is none.
  MemoryUsage = Struct.new(:total, :free, :used, :peak, :reserved, :pinned, :limit)

  # A GPU, or the CPU.
  class Device
    NO_LIMIT = (2**64) - 1
    private_constant :NO_LIMIT

    # @api private
    attr_reader :handle

    # @api private
    def initialize(handle)
      @handle = handle
    end

    # @return [Hash{Symbol => Object}] its architecture, sizes and limits
    def properties = JSON.parse(Native.get(:text, :kp_device_describe, handle), symbolize_names: true)

    # @return [String] "cuda" or "cpu"
    def kind = properties[:kind]

    # @return [Integer] its number among the devices of its kind
    def index = properties[:index]

    # @return [String] such as "cuda:0"
    def id = properties[:id]

    # @return [String] what the hardware is called
    def name = properties[:name]

    def cuda? = kind == "cuda"
    def cpu? = kind == "cpu"

    # @return [Stream] the one for its work when no other is chosen
    def default_stream = Stream.of(Native.get(:uint64, :kp_device_default_stream, handle), owned: false)

    # Makes it the fiber's device for a block, and returns the block's value.
    def use = default_stream.use { yield self }

    # Waits for all its queued work, and raises if any of that failed.
    #
    # @return [void]
    def synchronize = Native.call(:kp_device_synchronize, handle)

    # @return [MemoryUsage]
    def memory
      usage = FFI::MemoryPointer.new(:uint64, 8).write_uint64(64)
      Native.call(:kp_device_memory, handle, usage)
      *figures, limit = usage.get_array_of_uint64(8, 7)
      MemoryUsage.new(*figures, limit == NO_LIMIT ? nil : limit)
    end

    # Refuses allocations that would take +memory.used+ past so many bytes.
    #
    # @param limit [Integer, nil] nil lifts the limit
    # @return [void]
    def limit_memory(limit)
      unless limit.nil? || (limit.is_a?(Integer) && limit.between?(0, NO_LIMIT))
        raise Native.refusal("limit", "nil", limit.inspect)
      end

      Native.call(:kp_device_limit_memory, handle, limit || NO_LIMIT)
    end

    # Waits for queued work, and hands the pool's unused memory back to the system.
    #
    # @return [void]
    def trim = Native.call(:kp_device_trim, handle)

    # @return [Boolean] whether {#enable_peer} would succeed
    def can_access?(peer)
      Native.get(:uint32, :kp_device_can_access, handle, Owner.handle_of(Device, peer, "peer")).positive?
    end

    # Lets its kernels take the buffers of another device.
    #
    # @return [void]
    def enable_peer(peer) = Native.call(:kp_device_enable_peer, handle, Owner.handle_of(Device, peer, "peer"))

    # @return [Boolean] whether the two stand for the same device
    def ==(other) = other.is_a?(Device) && other.handle == handle
    alias eql? ==

    # @return [Integer]
    def hash = handle.hash

    # @return [String]
    def to_s = "#{id}: #{name}"

    # @return [String]
    def inspect = "#<Kernport::Device #{self}>"
  end
end
