# frozen_string_literal: true

module Kernport
  # An Array, nested to any depth, read for writing to a buffer.
  #
  # @api private
  class HostData
    MAX_AXES = 64
    REALS = { float32: "f*", float64: "d*" }.freeze

    attr_reader :shape

    def initialize(data, dtype)
      raise ArgumentError, "needs an Array, got a #{data.class}" unless data.is_a?(Enumerable) && !data.is_a?(Hash)

      @items = data.to_a
      @shape = [@items.size]
      flatten_rows while depth_of(@items.first) > dtype.depth
    end

    # The usual Arrays go exactly, in the widest type. The loader narrows them, where pack would
    # silently wrap.
    def write_to(handle, dtype)
      if (bytes = pack_reals(dtype))
        write_packed(handle, dtype, bytes)
      elsif @items.all?(Float)
        write_packed(handle, :float64, @items.pack("d*"))
      elsif @items.all?(Integer) && @items.minmax.all? { |item| item.bit_length < 64 }
        write_packed(handle, :int64, @items.pack("q*"))
      else
        Values.new(@items).use { |*values| Native.call(:kp_buffer_write_values, handle, *values) }
      end
    end

    private

    def depth_of(item, depth = 0) = item.is_a?(Array) && depth <= MAX_AXES ? depth_of(item.first, depth + 1) : depth

    def flatten_rows
      length = @items.first.size
      if @shape.size == MAX_AXES || !@items.all? { |row| row.is_a?(Array) && row.size == length }
        raise ArgumentError, "the data is ragged: not every row has a length of #{length}"
      end

      @shape << length
      @items = @items.each_with_object([]) { |row, all| all.concat(row) }
    end

    # Testing each item would take as long as packing it. So pack is left to refuse what is no number,
    # and an infinity, which may be an overflow, is looked for in the bytes.
    def pack_reals(dtype)
      directive = REALS[dtype] or return
      bytes = @items.pack(directive)
      bytes if [Float::INFINITY, -Float::INFINITY].none? { bytes.include?([_1].pack(directive)) }
    rescue TypeError, RangeError
      nil
    end

    def write_packed(handle, dtype, bytes)
      Native.call(:kp_buffer_write, handle, Native.dtype(dtype), bytes, bytes.bytesize)
    end
  end
end
