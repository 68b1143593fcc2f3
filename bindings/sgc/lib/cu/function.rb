# frozen_string_literal: true

module SGC
  module CU
    # A kernel. Each argument goes as the type that the kernel declares: a number, a {CUDevicePtr}, or
    # a struct's bytes in a String.
    class CUFunction
      private_class_method :new

      def initialize(function)
        @function = function
        @block = [1, 1, 1]
        @shared_bytes = 0
      end

      # @param stream [CUStream, Object] anything else means the default stream
      # @param arguments [Array]
      # @return [self]
      def launch_kernel(grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, arguments) # rubocop:disable Metrics/ParameterLists
        packed = @function.signature.pack(capture(api.expect(Array, arguments)))
        tap { @function.launch([grid_x, grid_y, grid_z], [block_x, block_y, block_z], shared_bytes, stream, packed) }
      end

      # @param name [Symbol] a member of {CUFunctionAttribute}
      # @return [Integer]
      def attribute(name) = @function.attribute(api.member(CUFunctionAttribute, name))

      # @param config [Symbol] a member of {CUFunctionCache}
      def cache_config=(config)
        @function.prefer_cache(api.member(CUFunctionCache, config))
      end

      # @return [FFI::Pointer] the driver's handle
      def to_api = @function.handle

      def inspect = "#<#{self.class} #{@function.signature}>"

      # @!group Legacy launches, which keep their settings in this object

      # Sets the arguments from the first on, and the size of the parameter block. A launch with too few
      # is refused.
      def param=(*arguments)
        parameters.assign(capture(arguments.flatten))
      end

      # @example
      #   function.block_shape = 16, 16
      def block_shape=(*sizes)
        sizes = sizes.flatten
        raise ArgumentError, "a block has 1 to 3 sizes, got #{sizes}" unless sizes.size.between?(1, 3)

        @block = [*sizes, 1, 1].first(3).map { |size| api.integer(size, Core::Api::RANGES[:uint]) { "a block's size" } }
      end

      def shared_size=(bytes)
        @shared_bytes = api.integer(bytes, Core::Api::RANGES[:uint]) { "the shared size" }
      end

      # @return [self]
      def param_seti(offset, value) = set_number(offset, value, "integer")

      # @return [self]
      def param_setf(offset, value) = set_number(offset, value.is_a?(Integer) ? value.to_f : value, "float")

      # @param value [CUDevicePtr, String] a pointer, whose address is passed, or a struct's bytes
      # @return [self]
      def param_setv(offset, value, bytes)
        value = value.is_a?(String) ? value.b : Core::Operand.of(value)
        part = value.is_a?(String) ? value : [value.address].pack("Q")
        api.invalid("param_setv has #{part.bytesize} bytes to set, not #{bytes.inspect}") if part.bytesize != bytes
        tap { parameters.set(offset, value) { part } }
      end

      # @param bytes [Integer] where the last parameter ends. The launch checks it.
      # @return [self]
      def param_set_size(bytes) = tap { parameters.size = bytes }

      # @raise [NotImplementedError]
      def param_set_texref(_unit, _reference) = raise(NotImplementedError, Core::NO_TEXTURE_REFERENCES)

      # Launches one block.
      #
      # @return [self]
      def launch = launch_grid(1)

      # @return [self]
      def launch_grid(width, height = 1) = launch_grid_async(width, height, 0)

      # @return [self]
      def launch_grid_async(width, height = 1, stream) # rubocop:disable Style/OptionalArguments
        tap { @function.launch([width, height, 1], @block, @shared_bytes, stream, parameters.arguments) }
      end

      # @!endgroup

      private

      def api = Core::DRIVER
      def capture(values) = values.map { Core::Signature.capture(api, _1) }
      def parameters = @parameters ||= Core::ParameterBlock.new(api, @function.signature, @function.offsets)

      def set_number(offset, value, kind)
        tap { parameters.set(offset, Core::Signature.capture(api, value)) { Core::Numbers.pack(value, kind, 4) } }
      end
    end
  end
end
