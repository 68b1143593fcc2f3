# frozen_string_literal: true

require "rbconfig"

module Kernport
  # The compiled entry, bindings/ruby/entry, which takes the usual calls apart in C. Without it,
  # every call takes the general way through FFI, with the same results.
  #
  # @api private
  module Entry
    PATH = File.join(File.dirname(Native::PATH), "kernport", "ruby_entry.#{RbConfig::CONFIG["ruby_version"]}.so")
    COMPILED = RUBY_ENGINE == "ruby" && ENV["KERNPORT_COMPILED_ENTRY"] != "0" && File.absolute_path?(PATH) &&
               File.exist?(PATH)

    class << self
      # Comes once the classes are there.
      def install
        return unless COMPILED

        require PATH
        Kernel.prepend(KernelCall)
        BoundLaunch.prepend(BoundCall)
        Kernport.singleton_class.prepend(Creation)
      end

      # Comes once the compiler has been loaded.
      def install_maps = (Kernport.singleton_class.prepend(maps_for(Compiler::Definition.known)) if COMPILED)

      private

      # Says whether it has launched. The general call explains a refusal, or follows a reload.
      def finish_launch(status, handle, options, values, count)
        finish(status, :kp_kernel_launch, handle, FFI::Pointer.new(options), FFI::Pointer.new(values), count)
        true
      rescue ArgumentError
        false
      end

      def finish_bound(status, handle, stream) = finish(status, :kp_bound_launch, handle, stream)

      # Goes on after a try has given this status. A thread that is not pinned may have moved away
      # from the message, so it asks again.
      def finish(status, *call)
        status == Native::WOULD_BLOCK || !Threads.pinned? ? Native.call(*call) : Native.check(status)
      end
    end
  end
end
