# frozen_string_literal: true

module SGC
  module Core
    # A stream or an event. Its class has the private method +api+.
    class Resource
      private_class_method :new

      def initialize(api, function, flags)
        @api = api
        @handle = api.get(:pointer, function, flags)
        @context = api.context
        @destroyed = false
      end

      # @return [FFI::Pointer] the driver's handle
      def to_api = @handle

      # @api private
      def live_handle(api)
        return @handle if !@destroyed && @context.alive?(api)

        cause = @destroyed ? "has been destroyed" : "ended when its context was destroyed or reset"
        api.refuse(Status::INVALID_HANDLE, "this #{self.class} #{cause}")
      end

      def inspect = format("#<%<name>s 0x%<address>x>", name: self.class, address: @handle.address)

      private

      def handle = live_handle(@api)

      # What went with its context needs no more destroying.
      def release(function)
        @api.call(function, handle) if @destroyed || @context.alive?(@api)
        @destroyed = true
        nil
      end

      def wait(function)
        @api.call(function, handle)
        @context.loans.collect(@api)
        self
      end
    end
  end
end
