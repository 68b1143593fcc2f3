# frozen_string_literal: true

module Kernport
  # Finds the memory of an FFI::Pointer, a Fiddle::Pointer, an IO::Buffer or an object that exports a
  # MemoryView.
  #
  # @api private
  module RawMemory
    # With no +dtype+, it is bytes. +release+ is to be called afterwards, if there is one.
    Place = Struct.new(:address, :shape, :read_only, :dtype, :strides, :release)

    # rb_memory_view_t, as far as +sub_offsets+.
    VIEW = "x8QqCx7Qqx16qQQQ"
    VIEW_SIZE = 104
    # With a format and strides: writable, or else not.
    REQUESTS = [15, 14].freeze
    FAMILIES = { /\A[csilqj][!_]?<?\z/ => "int", /\A[CSILQJ][!_]?<?\z/ => "uint", /\A[fFedDE]\z/ => "float" }.freeze

    class << self
      # A Place, or nil.
      def of(value)
        return (Place.new(value.address, [value.size]) if value.size_limit?) if value.is_a?(FFI::Pointer)
        return of_io_buffer(value) if defined?(IO::Buffer) && value.is_a?(IO::Buffer)

        through_fiddle(value) if fiddle?
      end

      private

      def through_fiddle(value)
        return (Place.new(value.to_i, [value.size]) if value.size.positive?) if value.is_a?(Fiddle::Pointer)

        of_memory_view(value.is_a?(Fiddle::MemoryView) ? value.obj : value)
      end

      # Only its text tells the address.
      def of_io_buffer(buffer)
        raise ArgumentError, "the IO::Buffer is a slice of memory that has gone" unless buffer.valid?

        Place.new(buffer.to_s[/0x\h+/].hex, [buffer.size], buffer.readonly?)
      end

      def fiddle?
        return false unless RUBY_ENGINE == "ruby"

        require "fiddle"
        true
      rescue LoadError
        false
      end

      def function(name, *parameters)
        Fiddle::Function.new(Fiddle::Handle::DEFAULT[name], parameters, Fiddle::TYPE_CHAR, need_gvl: true)
      end

      # Fiddle::MemoryView does not tell the address.
      def of_memory_view(object)
        get = function("rb_memory_view_get", Fiddle::TYPE_UINTPTR_T, Fiddle::TYPE_VOIDP, Fiddle::TYPE_INT)
        view = FFI::MemoryPointer.new(VIEW_SIZE)
        return if REQUESTS.all? { get.call(Fiddle.dlwrap(object), view.address, _1).zero? }

        release = -> { function("rb_memory_view_release", Fiddle::TYPE_VOIDP).call(view.address) }
        place_in(view).tap { _1.release = release }
      rescue ArgumentError
        release.call
        raise
      end

      def place_in(view)
        address, size, read_only, format, item_size, rank, *lists = view.read_bytes(VIEW_SIZE).unpack(VIEW)
        shape, strides, indirect = lists.map { FFI::Pointer.new(_1).read_array_of_int64(rank) if _1.positive? }
        raise ArgumentError, "the MemoryView is indirect. Copy it first." if indirect&.any? { !_1.negative? }

        dtype = format.zero? ? ("uint8" if shape || strides) : dtype_of(FFI::Pointer.new(format).read_string, item_size)
        Place.new(address, shape || [size / item_size], read_only.positive?, dtype, strides)
      end

      def dtype_of(format, size)
        family = FAMILIES.find { |pattern, _| pattern.match?(format) }&.last
        family ? "#{family}#{8 * size}" : raise(Native.refusal("dtype", "the format #{format}"))
      end
    end
  end
end
