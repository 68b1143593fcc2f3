# frozen_string_literal: true

module Kernport
  module Compiler
    # Pinned memory that a kernel writes one number to, which spares a copy. It is slow to allocate, so it is kept.
    class HostNumber
      READERS = { "float32" => :read_float, "float64" => :read_double, "int64" => :read_int64,
                  "uint64" => :read_uint64 }.freeze

      @idle = {}

      # Yields a buffer of one element, waits for the current stream, and gives that element.
      def self.receive(type)
        stream = Kernport.current_stream
        idle = @idle[[stream.device, type]] ||= []
        own = idle.pop || new(type)
        yield own.buffer
        stream.synchronize
        own.read.tap { idle << own }
      end

      attr_reader :buffer

      def initialize(type)
        @buffer = Kernport.empty(1, type, memory: :pinned)
        @reader = READERS[type.name]
        @pointer = FFI::Pointer.new(@buffer.address)
      end

      def read = @reader ? @pointer.public_send(@reader) : @buffer.item
    end
  end
end
