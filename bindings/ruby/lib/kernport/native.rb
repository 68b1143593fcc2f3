# frozen_string_literal: true

require "ffi"
require_relative "prefix"

module Kernport
  # The loader's C interface, kernport.h.
  #
  # @api private
  module Native
    extend FFI::Library

    WOULD_BLOCK = 10
    PENDING = 11

    own = PREFIX ? "#{PREFIX}/lib/libkernport.so" : "libkernport.so"
    chosen = ENV.fetch("KERNPORT_LIBRARY", "")
    chosen = File.realpath(chosen) if chosen.include?("/") && File.exist?(chosen) # a bare name is the linker's to find
    PATH = chosen.empty? ? own : chosen

    begin
      ffi_lib PATH
    rescue LoadError => e
      raise LoadError, "cannot load Kernport's loader: #{e.message}. Build it with tools/dev " \
                       "build, or set KERNPORT_LIBRARY to the path of libkernport.so."
    end

    attach_function :kp_last_error, [], :string
    attach_function :kp_last_check, [], :string
    attach_function :kp_version, [], :string

    attach_function :kp_wait_limit, [:uint32], :uint64

    Functions::QUICK.each { |name, parameters| attach_function name, parameters, :int32 }
    Functions::BLOCKING.merge(Functions::WAITING).each do |name, parameters|
      attach_function name, parameters, :int32, blocking: true
    end

    class << self
      def check(status)
        raise Error.for_status(status, utf8(kp_last_error), utf8(kp_last_check)) unless status.zero?
      end

      def call(function, *arguments)
        Threads.pin
        check(Current.selected do
                Functions::WAITING.key?(function) ? wait_for(function, arguments) : public_send(function, *arguments)
              end)
        Loans.collect
      end

      def release(function, handle)
        check(public_send(function, handle))
        Loans.collect
      end

      # Calls a function whose last parameter is its output.
      def get(type, function, *arguments)
        Threads.pin
        out = FFI::MemoryPointer.new(:uint64)
        call(function, *arguments, out)
        type == :text ? utf8(out.read_pointer.read_string) : out.get(type, 0)
      end

      def dtype(name) = get(:uint32, :kp_dtype_find, text(name))

      # The error for a value that cannot go to the loader, in the loader's words.
      def refusal(rule, *words)
        texts = words.map { FFI::MemoryPointer.from_string(_1.to_s) }
        ArgumentError.new(get(:text, :kp_refusal_message, rule, texts.map(&:address).pack("Q*"), texts.size))
      end

      # C would silently end a string at a NUL.
      def text(value)
        value = value.to_path if value.respond_to?(:to_path)
        value = value.to_s if value.is_a?(Symbol)
        raise refusal("text", value.inspect) unless value.is_a?(String)
        raise refusal("NUL", value.inspect[0, 200]) if value.b.include?("\0")

        value
      end

      def utf8(string) = string.force_encoding(Encoding::UTF_8).scrub

      private

      def resume
        sleep 0.001 if RUBY_ENGINE == "jruby" # which hears an interrupt only where it blocks
        kp_wait_resume
      end

      # Comes back to Ruby now and then, so that signals and Timeout are heard.
      def wait_for(function, arguments)
        mark = kp_wait_limit(50)
        begin
          status = public_send(function, *arguments)
          status = resume while status == PENDING
        ensure
          kp_wait_abandon(mark) if status.nil? || status == PENDING
        end
        status == WOULD_BLOCK ? public_send(function, *arguments) : status
      end
    end
  end
end
