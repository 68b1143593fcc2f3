# frozen_string_literal: true

module SGC
  module Core
    # What libcudart adds to the driver: it starts by itself, and keeps state for each thread. It
    # works in a context that the program has made current, or else in the device's primary one.
    class RuntimeApi < Api
      State = Struct.new(:last_error, :device, :preferred_device, :configuration, :arguments)

      # The driver's errors that the runtime has no class for.
      SUBSTITUTES = { Status::INVALID_CONTEXT => 49, Status::CONTEXT_IS_DESTROYED => 49, Status::NOT_FOUND => 98,
                      300 => Status::INVALID_IMAGE, Status::FILE_NOT_FOUND => 303 }.freeze

      def initialize(...)
        super
        @started = false
        @primaries = {}
        @lock = Mutex.new
      end

      # A thread's fibers share this, as they share its context.
      def thread
        Thread.current.thread_variable_get(:sgc_cuda) || Thread.current.thread_variable_set(:sgc_cuda, State.new(0))
      end

      def refuse(status, message)
        status = SUBSTITUTES.fetch(status, status)
        thread.last_error = @errors.key?(status) ? status : Status::UNKNOWN
        super(status, message)
      end

      def context = programs_context || enter(chosen_device)

      # @return [Integer] the thread's device, without starting it
      def device = programs_context&.device(self) || chosen_device

      def device=(index)
        enter(index)
        thread.device = index
      end

      # @return [Context] the one that stands now, after any reset
      def primary(index)
        device = Device.new(self, index)
        @lock.synchronize do
          known = @primaries[index]
          next known if known&.alive?(self)

          @primaries[index] = Context.of(self, get(:pointer, :cuDevicePrimaryCtxRetain, device.handle))
        end
      end

      private

      def prepare(function)
        return if function == :cuInit

        @started ||= call(:cuInit, 0).nil?
        context if Driver::CURRENT.key?(function)
      end

      def translate(function, status)
        function == :cuLaunchKernel && status == Status::INVALID_VALUE ? Status::INVALID_CONFIGURATION : super
      end

      def chosen_device = thread.device || thread.preferred_device || 0

      def enter(index) = primary(index).tap { call(:cuCtxSetCurrent, _1.handle) }

      # Ruby reuses native threads, so a current primary context may be a dead thread's choice.
      def programs_context
        handle = get(:pointer, :cuCtxGetCurrent)
        Context.of(self, handle) unless @primaries.values.map(&:handle).include?(handle)
      end
    end
  end
end
