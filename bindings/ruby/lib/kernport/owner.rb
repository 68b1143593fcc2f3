# frozen_string_literal: true

module Kernport
  # Releases a loader's handle once: when told to, or when its owner is collected.
  #
  # @api private
  module Owner
    # Apart from the owner, which a finalizer must not refer to.
    def self.releaser(function, handle)
      pending = [handle]
      proc { Native.release(function, handle) if pending.pop }
    end

    # Releases the handles of the owners that have been dropped. JRuby ignores GC.start, and runs
    # finalizers on a thread of their own.
    def self.collect
      return GC.start unless RUBY_ENGINE == "jruby"

      2.times do
        Java::JavaLang::System.gc
        Java::JavaLang::System.run_finalization
      end
    end

    # The handle of +value+, if that is one of +kind+.
    def self.handle_of(kind, value, what)
      return value.handle if value.is_a?(kind)

      raise Native.refusal("kind", what, "a #{kind.name.split("::").last}", value.inspect)
    end

    # @api private
    attr_reader :handle

    def dup = refuse_copy
    def clone(**) = refuse_copy

    private

    # The handle stays after its release, so that the loader can say that it is stale.
    def own(handle, function)
      @handle = handle
      @release = Owner.releaser(function, handle)
      ObjectSpace.define_finalizer(self, @release)
    end

    def release
      @release.call
      nil
    end

    def refuse_copy = raise(TypeError, "a #{self.class} cannot be copied or dumped")
    alias marshal_dump refuse_copy
  end
end
