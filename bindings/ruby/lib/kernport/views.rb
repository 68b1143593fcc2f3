# frozen_string_literal: true

module Kernport
  # A Buffer's views, which share its memory and keep that alive.
  module Views
    # @overload [](row)
    # @overload [](range)
    # @overload [](first, count)
    # @raise [IndexError] if the first row is outside it
    # @return [Buffer] a view of one row, or of several
    def [](rows, count = nil)
      return view_of(row_offset(rows, shape[0] - 1), shape.drop(1)) if count.nil? && row?(rows)

      first, count = rows.is_a?(Range) && count.nil? ? span_of(rows) : [rows, count]
      raise Native.refusal("rows", inspect, rows.inspect) unless row?(first) && row?(count) && !count.negative?

      view_of_rows(first, count)
    end

    # @param sizes [Array<Integer>] of which one may be -1
    # @return [Buffer] a view of another shape
    def reshape(*sizes)
      sizes = Values.sizes(sizes.flatten, "a shape")
      Buffer.of(Native.get(:uint64, :kp_buffer_reshape, handle, sizes.pack("q*"), sizes.size))
    end

    # @return [Buffer] a view that takes its bytes as another dtype, which changes the last axis
    def view(dtype) = Buffer.of(Native.get(:uint64, :kp_buffer_retype, handle, DType.resolve(dtype).code))

    private

    def row?(value) = value.is_a?(Integer) && !shape.empty?
    def from_start(row) = row.negative? ? row + shape[0] : row

    def span_of(range)
      first = range.begin || 0
      return unless row?(first) && row?(range.end || 0)

      last = if range.end
               from_start(range.end) + (range.exclude_end? ? 0 : 1)
             else
               shape[0]
             end
      [first, [last - from_start(first), 0].max]
    end

    def row_offset(row, last)
      raise IndexError, Native.refusal("row", inspect, row).message unless from_start(row).between?(0, last)

      from_start(row) * shape.drop(1).reduce(@type.itemsize, :*)
    end

    def view_of_rows(first, count)
      view_of(row_offset(first, shape[0]), [[count, shape[0] - from_start(first)].min, *shape.drop(1)])
    end

    def view_of(offset, sizes)
      view = Native.get(:uint64, :kp_buffer_view, handle, offset, @type.code, sizes.pack("q*"), sizes.size)
      Buffer.new(view, @type, sizes)
    end
  end
end
