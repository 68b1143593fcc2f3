# frozen_string_literal: true

require_relative "../../../ruby/lib/kernport"

module SGC
  module Core
    # Calls the driver for one of the two APIs, and raises that API's errors.
    class Api
      RANGES = { int: Numbers::RANGES["int"][4], uint: Numbers::RANGES["uint"][4],
                 uint64: Numbers::RANGES["uint"][8] }.freeze
      NEEDS_GPU = "this API needs an NVIDIA GPU and its driver; only Kernport's own also runs on the CPU"

      # CUDA's current context belongs to a thread of the system, so a Ruby thread must stay on one.
      THREADS = Kernport.module_eval("Threads", __FILE__, __LINE__)

      # @return [Class] what its kernels take for a pointer
      attr_reader :pointer_class

      # @param errors [Hash{Integer => Class}] by status
      def initialize(errors, pointer_class)
        @errors = errors
        @pointer_class = pointer_class
      end

      # @return [Integer] the status
      def try(function, *arguments)
        Driver::PARAMETERS[function].zip(arguments) do |name, value|
          range = RANGES[Driver::TYPES[name]]
          integer(value, range) { "#{label(function)}: #{name}" } if range
        end
        THREADS.pin
        prepare(function)
        Driver.call(function, *arguments)
      rescue LoadError => e
        refuse(Status::NO_DEVICE, "#{NEEDS_GPU}. #{e.message}")
      end

      # The block says what was being done, if the call fails.
      def call(function, *arguments, &) = check(function, try(function, *arguments), &)

      # Calls a function whose first parameter is its output.
      def get(type, function, *arguments, &)
        out = FFI::MemoryPointer.new(:uint64)
        call(function, out, *arguments, &)
        out.get(type, 0)
      end

      def done?(query, handle)
        status = try(query, handle)
        status != Status::NOT_READY && check(query, status).nil?
      end

      def check(function, status)
        return if status.zero?

        message = "#{block_given? ? yield : label(function)}: #{Driver.explain(status)}"
        status = translate(function, status)
        refuse(status, status == Status::NO_DEVICE ? "#{NEEDS_GPU}. #{message}" : message)
      end

      def refuse(status, message) = raise(@errors.fetch(status) { @errors[Status::UNKNOWN] }, message, cause: nil)

      def invalid(message) = refuse(Status::INVALID_VALUE, message)

      # @return [Context] the thread's
      def context = Context.current(self) || refuse(Status::INVALID_CONTEXT, "this thread has no current context")

      # @return the value, if it is of that class
      def expect(type, value)
        return value if value.is_a?(type)

        raise TypeError, "needs an instance of #{type.name.split("::").last}, got #{Numbers.describe(value)}"
      end

      # The block names what takes the value.
      def integer(value, range)
        Numbers.integer(value, range)
      rescue RangeError, TypeError => e
        reject(e, yield)
      end

      # Raises one of the errors of {Numbers} as this API does.
      def reject(error, subject)
        message = "#{subject} #{error.message}"
        error.is_a?(RangeError) ? invalid(message) : raise(TypeError, message, cause: nil)
      end

      # @return [Integer] the number of one member of an enum
      def member(enum, value)
        enum.value(value.is_a?(Array) ? nil : value)
      rescue ArgumentError => e
        invalid(e.message)
      end

      # @return [Integer] the union of flags. An Integer may be a union already.
      def flags(enum, *flags)
        all = enum.value(enum.symbols)
        flags.flatten.map { _1.is_a?(Integer) && all.allbits?(_1) ? _1 : member(enum, _1) }.reduce(0, :|)
      end

      # C would silently end a name at a NUL.
      def name_of(what, name)
        name = name.is_a?(Symbol) ? name.to_s : expect(String, name)
        name.empty? || name.b.include?("\0") ? invalid("#{name.inspect} cannot be the name of a #{what}") : name
      end

      private

      def prepare(_function) = nil
      def translate(_function, status) = Status::NEWER.fetch(status, status)
      def label(function) = function.to_s.delete_suffix("_v2")
    end
  end
end
