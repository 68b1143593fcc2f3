# frozen_string_literal: true

module Kernport
  # Launches, fills, copies and host steps that are recorded once and replayed. It keeps their
  # buffers alive. Make one with Kernport.graph.
  class Graph
    include Owner

    # @api private
    def initialize(overlap)
      Threads.pin
      recorder = FFI::MemoryPointer.new(:uint64)
      own(Native.get(:uint64, :kp_graph_create, Values.flag?(overlap, "overlap") ? 1 : 0, recorder), :kp_graph_release)
      @host_steps = []
      Stream.of(recorder.read_uint64, owned: false).use { yield self }
      Native.call(:kp_graph_finish, @handle)
    ensure
      Native.release(:kp_stream_release, recorder.read_uint64) if @handle
    end

    # Records a call of the block, on the launching thread, once the steps before it are done.
    #
    # @return [void]
    def host(name = "host step", &block)
      raise ArgumentError, "a host step needs a block" unless block

      Native.call(:kp_graph_add_host_step, handle, Native.text(name), nil, nil)
      @host_steps << block
      nil
    end

    # Queues its steps. This waits only as far as the last host step.
    #
    # @return [self]
    def launch(stream = nil)
      [*@host_steps, nil].each_with_index do |step, part|
        Native.call(:kp_graph_launch, handle, part, Stream.option(stream))
        Current.choose(stream || Current.stream, &step) if step
      end
      self
    end

    # @return [String] its steps and their order, as Graphviz source
    def to_dot = Native.get(:text, :kp_graph_to_dot, handle)

    # Lets go of its buffers, once its queued work is done. Using it is then an error.
    #
    # @return [void]
    def free = release

    # @return [String]
    def inspect = "#<Kernport::Graph>"
  end
end
