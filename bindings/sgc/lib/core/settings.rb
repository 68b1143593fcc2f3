# frozen_string_literal: true

module SGC
  module Core
    # Class methods for the thread's context. A class that extends this has the private methods +api+,
    # +limits+ and +caches+; the last two give its enums.
    module Settings
      # @return [Integer]
      def limit(name) = api.get(:uint64, :cuCtxGetLimit, api.member(limits, name))

      # @example
      #   CUContext.limit = :STACK_SIZE, 8192
      def limit=(*pair)
        name, value, *rest = pair.flatten
        raise ArgumentError, "limit= takes a name and a value, got #{pair.flatten}" unless value && rest.empty?

        api.call(:cuCtxSetLimit, api.member(limits, name), value) { "setting #{name} to #{value}" }
      end

      # @return [Symbol]
      def cache_config = caches[api.get(:int, :cuCtxGetCacheConfig)]

      def cache_config=(config)
        api.call(:cuCtxSetCacheConfig, api.member(caches, config))
      end

      private

      def wait_for_context
        api.call(:cuCtxSynchronize)
        api.context.loans.collect(api)
      end

      def enable_peer(peer, flags)
        api.refuse(Status::INVALID_DEVICE, "a device cannot be its own peer") if same_device?(peer)
        api.call(:cuCtxEnablePeerAccess, peer.handle, flags)
      end

      def disable_peer(peer)
        api.refuse(Status::PEER_ACCESS_NOT_ENABLED, "a device is never its own peer") if same_device?(peer)
        api.call(:cuCtxDisablePeerAccess, peer.handle)
      end

      def same_device?(peer) = peer.device(api) == api.context.device(api)
    end
  end
end
