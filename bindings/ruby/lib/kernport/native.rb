# frozen_string_literal: true

require "ffi"

module Kernport
  # The loader's C interface, kernport.h.
  module Native
    extend FFI::Library

    WOULD_BLOCK = 10

    begin
      built = File.expand_path("../../../../build/lib/libkernport.so", __dir__)
      chosen = ENV.fetch("KERNPORT_LIBRARY", "")
      chosen = File.exist?(built) ? built : "libkernport.so" if chosen.empty?
      ffi_lib chosen
    rescue LoadError => e
      raise LoadError, "cannot load Kernport's loader: #{e.message}. Build it with tools/dev " \
                       "build, or set KERNPORT_LIBRARY to the path of libkernport.so."
    end

    attach_function :kp_last_error, [], :string
    attach_function :kp_version, [], :string

    {
      kp_device_kind: %i[uint64 pointer],
      kp_device_name: %i[uint64 pointer],
      kp_dtype_find: %i[string pointer],
      kp_dtype_describe: %i[uint32 pointer],
      kp_buffer_layout: %i[uint64 pointer pointer pointer],
      kp_library_dtype: %i[uint64 string pointer],
      kp_buffer_release: %i[uint64],
      kp_library_describe: %i[uint64 pointer],
      kp_library_kernel_names: %i[uint64 pointer],
      kp_kernel_describe: %i[uint64 pointer],
      kp_kernel_try_launch_packed: %i[buffer_in]
    }.each { |name, parameters| attach_function name, parameters, :int32 }

    # Other Ruby threads run during these.
    {
      kp_device_current: %i[pointer],
      kp_device_synchronize: %i[uint64],
      kp_stream_create: %i[pointer],
      kp_stream_release: %i[uint64],
      kp_stream_synchronize: %i[uint64],
      kp_buffer_create: %i[uint32 buffer_in uint64 uint32 pointer],
      kp_buffer_write: %i[uint64 uint32 buffer_in uint64],
      kp_buffer_write_values: %i[uint64 buffer_in uint64],
      kp_buffer_read: %i[uint64 uint32 buffer_out uint64],
      kp_buffer_read_values: %i[uint64 pointer],
      kp_library_global: %i[uint64 string pointer],
      kp_kernel_find: %i[uint64 string pointer],
      kp_buffer_copy: %i[uint64 uint64],
      kp_library_load: %i[buffer_in uint64 buffer_in uint64 pointer],
      kp_library_close: %i[uint64],
      kp_library_release: %i[uint64],
      kp_kernel_release: %i[uint64],
      kp_kernel_launch: %i[uint64 buffer_in buffer_in uint64],
      kp_kernel_call: %i[uint64 buffer_in buffer_in uint64 pointer],
      kp_kernel_launch_packed: %i[buffer_in]
    }.each { |name, parameters| attach_function name, parameters, :int32, blocking: true }

    class << self
      def check(status)
        raise Error.for_status(status, utf8(kp_last_error)) unless status.zero?
      end

      def call(function, *arguments) = check(public_send(function, *arguments))

      # Calls a function whose last parameter is its output.
      def get(type, function, *arguments)
        out = FFI::MemoryPointer.new(:uint64)
        call(function, *arguments, out)
        type == :text ? utf8(out.read_pointer.read_string) : out.get(type, 0)
      end

      def dtype(name) = get(:uint32, :kp_dtype_find, text(name))

      # C would silently end a string at a NUL.
      def text(value)
        value = value.to_path if value.respond_to?(:to_path)
        value = value.to_s if value.is_a?(Symbol)
        raise ArgumentError, "needs text, got #{value.inspect}" unless value.is_a?(String)
        raise ArgumentError, "#{value.inspect} has a NUL character in it" if value.b.include?("\0")

        value
      end

      def utf8(string) = string.force_encoding(Encoding::UTF_8).scrub
    end
  end
end
