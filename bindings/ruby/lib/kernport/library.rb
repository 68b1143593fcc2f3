# frozen_string_literal: true

require "json"

module Kernport
  # The kernels of a file: +lib["ns::scale<float>"].call(...)+, or +lib.vadd(...)+ for short.
  class Library
    include Owner
    private :handle # which would hide a kernel of that name

    # @api private
    def initialize(handle, label, on_load)
      own(handle, :kp_library_release)
      @label = label
      @on_load = on_load
      @found = {}
      learn_names
      on_load&.call(self)
    end

    # @param name [String, Symbol] a C++ name, with parameter types to choose among overloads
    # @raise [NotFoundError]
    # @return [Kernel]
    def [](name)
      name = Native.text(name)
      @found[name] ||= Kernel.new(Native.get(:uint64, :kp_kernel_find, @handle, name), self, name)
    end

    # @return [Array<String>] the names of its kernels
    def kernels = Native.get(:text, :kp_library_kernel_names, @handle).lines(chomp: true)

    # @return [Hash{Symbol => Object}] its path, targets, architectures and kernels, as
    #   +kernport inspect --json+ has them
    def info = JSON.parse(Native.get(:text, :kp_library_describe, @handle), symbolize_names: true)

    # @return [Members] the structs, enums and vectors that its kernels and variables use
    def types = Members.new(info[:types].keys) { DType.of_code(Native.get(:uint32, :kp_library_dtype, @handle, _1)) }

    # @return [Members] its __device__ and __constant__ variables, as buffers
    def globals = Members.new(info[:globals].keys) { Buffer.of(Native.get(:uint64, :kp_library_global, @handle, _1)) }

    # Puts what its files hold now in service, once +on_load+ has set that up. Its kernels and bound
    # launches then run the new code, and its variables start afresh. After an error, the old version
    # is still in service.
    #
    # @return [self]
    def reload
      raise FrozenError.new("can't reload frozen #{inspect}", receiver: self) if frozen?

      fresh = Library.new(Native.get(:uint64, :kp_library_load_again, @handle), @label, @on_load)
      put_in_service(fresh)
      @found = {}
      learn_names
      self
    end

    # Waits for its queued work, and unloads it. Using it or its kernels is then an error.
    #
    # @return [void]
    def close = Native.call(:kp_library_close, @handle)

    # @return [String]
    def inspect = "#<Kernport::Library #{@label}>"

    private

    # Marshal takes the code that is loaded, with its variables as they start.
    def marshal_dump
      data = FFI::MemoryPointer.new(:pointer)
      size = Native.get(:uint64, :kp_library_save, @handle, data)
      [data.read_pointer.read_bytes(size), @label, @on_load]
    end

    def marshal_load((bytes, label, on_load))
      initialize(Native.get(:uint64, :kp_library_load_data, bytes, bytes.bytesize, nil, 0), label, on_load)
    end

    def put_in_service(fresh)
      Native.call(:kp_library_reload, @handle, fresh.__send__(:handle))
    rescue LibraryError
      Owner.collect # a bound launch that has been dropped must not stand in the way
      Native.call(:kp_library_reload, @handle, fresh.__send__(:handle))
    end

    def learn_names
      old = @names || {}
      @names = kernels.to_h { |name| [name.to_sym, true] }
      (old.keys & singleton_methods).each { |name| singleton_class.remove_method(name) }
      @names.each_key { |name| explain_clash(name) if Library.method_defined?(name) }
    end

    def method_missing(name, ...)
      kernel = self[name]
      # A private method of this name, such as raise or format, must stay as it is.
      define_shortcut(name, kernel) unless frozen? || respond_to_privately?(name)
      kernel.call(...)
    end

    def define_shortcut(name, kernel)
      Entry::COMPILED ? Entry.define_shortcut(self, name, kernel) : define_singleton_method(name, &kernel.method(:call))
    end

    def respond_to_missing?(name, _include_private) = @names.key?(name)

    def respond_to_privately?(name) = Library.private_method_defined?(name)

    def long_form(name) = "For a kernel, use lib[#{name.to_s.inspect}].call(...)."

    # A launch has a size or an array, which few methods of an Object take.
    def explain_clash(name)
      message = "#{name} is a method of Library. #{long_form(name)}"
      define_singleton_method(name) do |*arguments, **options, &block|
        arrays = Library.instance_method(name).arity.zero? ? arguments.grep(Array) : []
        if options.key?(:threads) || options.key?(:grid) || arguments.first.is_a?(Buffer) || arrays.any?
          raise ArgumentError, message
        end

        super(*arguments, **options, &block)
      end
    end
  end
end
