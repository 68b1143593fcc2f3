# frozen_string_literal: true

module SGC
  module Core
    # A kernel of a loaded program.
    class Function
      attr_reader :signature, :handle

      def initialize(api, program, signature, owner)
        @api = api
        @program = program
        @signature = signature
        @handle = api.get(:pointer, :cuModuleGetFunction, owner, signature.symbol) { "loading #{signature}" }
      end

      def attribute(number) = @api.get(:int, :cuFuncGetAttribute, number, live_handle)

      def prefer_cache(number) = @api.call(:cuFuncSetCacheConfig, live_handle, number)

      # @return [Array<Integer>] where each parameter starts in a legacy parameter block
      def offsets
        out = FFI::MemoryPointer.new(:uint64, 2)
        Array.new(signature.parameters.size) do |index|
          @api.call(:cuFuncGetParamInfo, live_handle, index, out, out + 8)
          out.read_uint64
        end
      end

      # @param arguments [Array<String>] the bytes of each
      def launch(grid, block, shared_bytes, stream, arguments)
        @api.call(:cuLaunchKernel, live_handle, *grid, *block, shared_bytes, Stream.handle_of(@api, stream),
                  table(arguments), nil) do
          "launching #{signature} on a grid of #{grid}, with blocks of #{block} and #{shared_bytes} shared bytes"
        end
      end

      private

      def live_handle
        @program.check
        @handle
      end

      # The address of each argument, and then the arguments.
      def table(arguments)
        return if arguments.empty?

        offset = 8 * arguments.size
        memory = FFI::MemoryPointer.new(offset + arguments.sum(&:bytesize))
        arguments.each_with_index do |bytes, index|
          memory.put_uint64(8 * index, memory.address + offset).put_bytes(offset, bytes)
          offset += bytes.bytesize
        end
        memory
      end
    end
  end
end
