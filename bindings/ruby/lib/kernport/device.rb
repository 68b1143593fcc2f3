# frozen_string_literal: true

module Kernport
  # A GPU, or the CPU.
  class Device
    # @api private
    def initialize(handle)
      @handle = handle
    end

    # @return [String] "cuda" or "cpu"
    def kind = Native.get(:text, :kp_device_kind, handle)

    # @return [String] what the hardware is called
    def name = Native.get(:text, :kp_device_name, handle)

    def cuda? = kind == "cuda"
    def cpu? = kind == "cpu"

    # Waits for all its queued work, and raises if any of that failed.
    #
    # @return [void]
    def synchronize = Native.call(:kp_device_synchronize, handle)

    def ==(other) = other.is_a?(Device) && other.handle == handle
    alias eql? ==
    def hash = handle.hash

    def to_s = "#{kind}: #{name}"
    def inspect = "#<Kernport::Device #{self}>"

    protected

    attr_reader :handle
  end
end
