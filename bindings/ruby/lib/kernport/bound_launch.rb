# frozen_string_literal: true

require "json"

module Kernport
  # What Kernel#bind and Kernel#tune return. It keeps its buffers alive.
  class BoundLaunch
    include Owner

    # @return [Array<Integer>] along x, y and z
    attr_reader :grid, :block

    # @return [Integer] its bytes of dynamic shared memory
    attr_reader :shared

    # @return [Hash{Array<Integer> => Float}] after tuning, the seconds that each block took
    attr_reader :timings

    # @api private
    def initialize(handle, bound_stream)
      own(handle, :kp_bound_release)
      @bound_stream = bound_stream
      description = JSON.parse(Native.get(:text, :kp_bound_describe, handle), freeze: true)
      @kernel, @grid, @block, @shared = description.values_at("kernel", "grid", "block", "shared")
      @timings = description["timings"].to_h { _1.values_at("block", "seconds") }.freeze
    end

    # Queues it: on +stream+, or the one that was bound, or else the current one.
    #
    # @return [void]
    def call(stream: nil) = general_call(stream:)

    # Lets go of its buffers, and of its kernel's signature. Calling it is then an error.
    #
    # @return [void]
    def free = release

    # @return [String]
    def inspect = "#<Kernport::BoundLaunch #{@kernel} #{grid} #{block}>"

    private

    def general_call(stream: nil)
      on = stream.nil? && !@bound_stream ? Current.handle || 0 : Stream.option(stream)
      Native.call(:kp_bound_launch, @handle, on)
    end
  end
end
