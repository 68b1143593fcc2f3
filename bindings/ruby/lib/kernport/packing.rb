# frozen_string_literal: true

module Kernport
  # Packs the usual Arrays of numbers, which is many times as quick as a tagged value for each.
  #
  # @api private
  module Packing
    MAX_AXES = 64
    MAX_LENGTH = 2**32
    PIECE = 2**20
    REALS = { "float32" => "f*", "float64" => "d*" }.freeze

    class << self
      # The bytes, their dtype and the shape; nil unless that holds the numbers exactly. +wanted+ is
      # the DType that they will become, if that is known.
      def pack(array, wanted)
        shape = shape_of(array) or return
        element = wanted&.innermost
        packed = pack_compiled(array, shape, element) || pack_rows(array, shape, element)
        [*packed, shape] if packed
      end

      # A new buffer for a long Array, which goes up piece by piece: one String for all would cost a page fault for each
      # of its pages. nil unless that holds the numbers exactly.
      def upload(array, type, memory)
        return unless Entry::COMPILED && type&.number? && (shape = shape_of(array))

        rows = PIECE / shape.drop(1).reduce(type.itemsize, :*).clamp(1..)
        return unless rows.between?(1, shape.first / 2)

        buffer = Allocation.create(shape, type, memory)
        (0...shape.first).step(rows).all? { write_piece(buffer, array, _1...(_1 + rows)) } ? buffer : buffer.free
      rescue OutOfMemoryError
        nil # a ragged Array may only seem that large
      end

      private

      def write_piece(buffer, array, rows)
        bytes = Entry.pack(array, buffer.shape, buffer.type.code, rows) or return
        view = buffer[rows]
        Native.call(:kp_buffer_write, view.handle, 0, bytes, bytes.size)
        view.free
        bytes.clear
      end

      def pack_compiled(array, shape, element)
        bytes = Entry.pack(array, shape, element.code, 0..) if Entry::COMPILED && element
        [bytes, element.name] if bytes
      end

      def pack_rows(array, shape, element)
        items = shape.drop(1).reduce(array) { |rows, length| join(rows, length) or return nil }
        pack_reals(items, element&.name) || pack_widest(items)
      end

      # nil for one that goes on and on, as one that contains itself does.
      def shape_of(array)
        shape = [array.size]
        while (array = array.first).is_a?(Array)
          shape << array.size
          return if shape.size > MAX_AXES || shape.reduce(:*) > MAX_LENGTH
        end
        shape
      end

      def join(rows, length)
        rows.each_with_object([]) { |row, all| all.concat(row) } if rows.all? { _1.is_a?(Array) && _1.size == length }
      end

      # The loader narrows them, where pack would silently wrap.
      def pack_widest(items)
        return [items.pack("d*"), "float64"] if items.all?(Float)

        [items.pack("q*"), "int64"] if items.all?(Integer) && items.minmax.all? { |item| item.bit_length < 64 }
      end

      # Testing each item would take as long as packing it. So pack is left to refuse what is no number,
      # and an infinity, which may be an overflow, is looked for in the bytes.
      def pack_reals(items, dtype)
        directive = REALS[dtype] or return
        bytes = items.pack(directive)
        [bytes, dtype] if [Float::INFINITY, -Float::INFINITY].none? { bytes.include?([_1].pack(directive)) }
      rescue TypeError, RangeError
        nil
      end
    end
  end
end
