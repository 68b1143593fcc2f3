# frozen_string_literal: true

module SGC
  module Core
    # One life of a context. The driver gives its handle to a later one, and may crash on anything that
    # was made in a dead one, so what is made here asks {#alive?} before each use.
    class Context
      GONE = [Status::CONTEXT_IS_DESTROYED, Status::INVALID_CONTEXT].freeze

      @known = {}
      @lock = Mutex.new

      class << self
        def current(api) = of(api, api.get(:pointer, :cuCtxGetCurrent))

        # @return [Context, nil] nil for a null handle, or a primary context that has been reset
        def of(api, handle)
          return if handle.null?

          @lock.synchronize do
            known = @known[handle.address]
            next known if known&.alive?(api)

            status, id = identify(api, handle)
            api.check(:cuCtxGetId, status) unless GONE.include?(status)
            @known[handle.address] = (new(handle, id) if status.zero?)
          end
        end

        def identify(api, handle)
          id = FFI::MemoryPointer.new(:uint64)
          [api.try(:cuCtxGetId, handle, id), id.read_uint64]
        end
      end

      attr_reader :handle, :loans

      def initialize(handle, id)
        @handle = handle
        @id = id
        @users = 1
        @loans = Loans.new
      end

      def alive?(api)
        return false if @users.zero?

        status, id = Context.identify(api, @handle)
        status.zero? ? id == @id : !GONE.include?(status)
      end

      def live_handle(api)
        alive?(api) ? @handle : api.refuse(Status::CONTEXT_IS_DESTROYED, "the context has been destroyed or reset")
      end

      def destroy(api)
        api.call(:cuCtxDestroy_v2, live_handle(api))
        @users = 0
        @loans = Loans.new
      end

      def attach(api)
        live_handle(api)
        @users += 1
      end

      def detach(api) = @users > 1 ? @users -= 1 : destroy(api)

      def within(api)
        api.call(:cuCtxPushCurrent_v2, live_handle(api))
        begin
          yield
        ensure
          api.try(:cuCtxPopCurrent_v2, FFI::MemoryPointer.new(:pointer))
        end
      end

      def device(api) = within(api) { api.get(:int, :cuCtxGetDevice) }
    end
  end
end
