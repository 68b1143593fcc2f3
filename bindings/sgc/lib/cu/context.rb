# frozen_string_literal: true

module SGC
  module CU
    # A context. Each thread has a stack of them, and the class methods act on the top one.
    class CUContext
      extend Core::Settings
      private_class_method :new

      class << self
        # Makes a context, and pushes it.
        #
        # @param flags [Symbol, Integer, Array] members of {CUContextFlags}
        # @return [CUContext]
        def create(flags = 0, device) # rubocop:disable Style/OptionalArguments
          device = CUDevice.send(:unwrap, device)
          of(api.get(:pointer, :cuCtxCreate_v2, api.flags(CUContextFlags, flags), device.handle))
        end

        # @return [CUContext, nil]
        def current = of(api.get(:pointer, :cuCtxGetCurrent))

        # Replaces the top of the stack, or with nil pops it.
        def current=(context)
          api.call(:cuCtxSetCurrent, context.nil? ? nil : unwrap(context).live_handle(api))
        end

        # @return [CUContext, nil] nil if it had been destroyed
        def pop_current
          current.tap { api.get(:pointer, :cuCtxPopCurrent_v2) }
        end

        # @return [CUDevice]
        def device = CUDevice.get(api.get(:int, :cuCtxGetDevice))

        # @return [Integer]
        def api_version = new(api.context).api_version

        # @return [nil]
        def synchronize
          wait_for_context
          nil
        end

        # @return [Class]
        def enable_peer_access(peer, flags = 0) = tap { enable_peer(unwrap(peer), flags) }

        # @return [Class]
        def disable_peer_access(peer) = tap { disable_peer(unwrap(peer)) }

        private

        def api = Core::DRIVER
        def limits = CULimit
        def caches = CUFunctionCache
        def of(handle) = Core::Context.of(api, handle)&.then { new(_1) }
        def unwrap(context) = api.expect(CUContext, context).send(:context)
      end

      def initialize(context)
        @context = context
      end

      # Ends it, and all that was made in it.
      #
      # @return [nil]
      def destroy
        context.destroy(api)
        nil
      end

      # @return [self]
      def push_current = tap { api.call(:cuCtxPushCurrent_v2, context.live_handle(api)) }

      # @return [Integer]
      def api_version
        version = FFI::MemoryPointer.new(:uint)
        api.call(:cuCtxGetApiVersion, context.live_handle(api), version)
        version.read_uint
      end

      # Adds a user. A new context has one.
      #
      # @return [self]
      def attach(flags = 0)
        api.invalid("attach takes only 0 for flags, got #{flags.inspect}") unless flags.eql?(0)
        tap { context.attach(api) }
      end

      # Takes a user away, and destroys it after the last.
      #
      # @return [nil]
      def detach
        context.detach(api)
        nil
      end

      # @return [FFI::Pointer] the driver's handle
      def to_api = context.handle

      def ==(other) = other.is_a?(CUContext) && context.equal?(other.send(:context))
      def inspect = format("#<%<name>s 0x%<address>x>", name: self.class, address: to_api.address)

      private

      attr_reader :context

      def api = Core::DRIVER
    end
  end
end
