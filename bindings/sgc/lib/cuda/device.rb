# frozen_string_literal: true

module SGC
  module Cuda
    # The thread's device. Devices are numbered from 0.
    class CudaDevice
      extend Core::Settings

      class << self
        # @return [Integer]
        def count = Core::Device.count(api)

        # @return [Integer]
        def get = api.device
        alias current get

        # Also makes its primary context the thread's.
        #
        # @return [Class]
        def set(id) = tap { api.device = id }
        alias current= set

        # @return [CudaDeviceProp]
        def properties(id = get)
          source = device(id)
          CudaDeviceProp.new.tap { |result| result.members.each { result.send(:"#{_1}=", source.property(_1)) } }
        end

        # @param wanted [CudaDeviceProp] the least that each member should be, or the name
        # @return [Integer] the first of the devices that meet most of it
        def choose(wanted)
          api.expect(CudaDeviceProp, wanted)
          (0...count).min_by { |id| [shortfalls(properties(id), wanted), id] }
        end

        # @param flags [Symbol, Integer, Array] members of {CudaDeviceFlags}
        def flags=(flags)
          # A primary context always maps host memory, and has no flag for it.
          flags = api.flags(CudaDeviceFlags, flags) & ~CudaDeviceFlags[:MAP_HOST]
          api.call(:cuDevicePrimaryCtxSetFlags_v2, device(get).handle, flags)
        end

        # The first is the thread's device until it calls {set}.
        #
        # @param ids [Array<Integer>]
        def valid_devices=(ids)
          api.thread.preferred_device = Array(ids).each { device(_1) }.first
        end

        # Ends all that the process has made in the device's primary context, through Kernport too.
        # Libraries load again by themselves.
        #
        # @return [Class]
        def reset = tap { api.call(:cuDevicePrimaryCtxReset_v2, device(get).handle) }

        # @return [Class]
        def synchronize = tap { wait_for_context }

        # @return [Boolean]
        def can_access_peer?(id = get, peer) = device(id).can_access?(device(peer)) # rubocop:disable Style/OptionalArguments

        # @return [Class]
        def enable_peer_access(peer, flags = 0) = tap { enable_peer(api.primary(peer), flags) }

        # @return [Class]
        def disable_peer_access(peer) = tap { disable_peer(api.primary(peer)) }

        private

        def api = Core::RUNTIME
        def limits = CudaLimit
        def caches = CudaFunctionCache
        def device(id) = Core::Device.new(api, id)

        def shortfalls(actual, wanted)
          others = (actual.members - %i[name major minor]).map { [Array(actual.send(_1)), Array(wanted.send(_1))] }
          others.count { |has, needs| has.zip(needs).any? { |have, need| have < need } } +
            [actual.name.start_with?(wanted.name), capability(actual) >= capability(wanted)].count(false)
        end

        def capability(properties) = (100 * properties.major) + properties.minor
      end
    end

    # Older names for methods of {CudaDevice}.
    class CudaThread
      class << self
        # As {CudaDevice.reset}.
        #
        # @return [Class]
        def exit = tap { CudaDevice.reset }

        # @return [Class]
        def synchronize = tap { CudaDevice.synchronize }

        %i[limit limit= cache_config cache_config=].each do |name|
          define_method(name) { |*arguments| CudaDevice.public_send(name, *arguments) }
        end
      end
    end
  end
end
