# frozen_string_literal: true

module Kernport
  # A Buffer as a Ruby collection. Enumerable's methods work on the host, on a copy; +sum+, +min+ and +max+ with no
  # block or argument work on the device, on all the elements.
  module Elements
    include Enumerable

    # Yields what {Buffer#to_a} has: numbers, or for several axes, rows as Arrays.
    #
    # @return [self, Enumerator]
    def each(&) = block_given? ? tap { to_a.each(&) } : to_enum { length }

    # @return [Integer] the size of its first axis, as for the Array that it reads as. +size+ counts all the elements.
    def length = shape.first || 1

    # @return [Object] as Array#last
    def last(*count) = to_a.last(*count)

    # @return [Integer] the number of its axes
    def ndim = shape.size

    # @return [Boolean] whether it has no element
    def empty? = shape.include?(0)

    # Waits for queued work.
    #
    # @return [Object] its only element, as in +buffer[3].item+
    def item
      raise ArgumentError, "item needs one element, and #{inspect} has #{size}" unless size == 1

      shape.drop(1).reduce(to_a.first) { |row, _| row.first }
    end

    # Waits for queued work.
    #
    # @param indices [Array<Integer>] one for each axis
    # @raise [IndexError] if it is outside
    # @return [Object] an element
    def at(*indices)
      unless indices.size == ndim && indices.all?(Integer)
        raise ArgumentError, "at needs an Integer for each axis of #{inspect}, got #{indices}"
      end

      indices.reduce(self, :[]).item
    end

    # @return [Float] its only element
    def to_f = item.to_f

    # @return [Integer] its only element
    def to_i = item.to_i

    # Sets what {Views#[]} gives: each element to a number or a Hash, or all from a buffer or an Array.
    #
    # @return [void]
    def []=(*rows, value)
      refuse_element(rows) unless array?(value)
      view = self[*rows]
      value.is_a?(Buffer) || (array?(value) && view.ndim.positive?) ? view.write(value) : view.fill(value)
    ensure
      view&.free
    end

    # Integers are added in 64 bits, and bools are counted.
    #
    # @return [Numeric, Buffer] the sum of all the elements; or along +axis+, a buffer
    def sum(*initial, axis: nil, &block)
      return super(*initial, &block) if block

      map = ->(flag) { flag ? 1 : 0 } if dtype == :bool
      Kernport.reduce(self, initial.fetch(0, 0), axis:, map:) { |x, y| x + y }
    end

    # @return [Numeric, Buffer] as Std.min
    def min(*count, axis: nil, &block) = block || count.any? ? super(*count, &block) : Std.min(self, axis:)

    # @return [Numeric, Buffer] as Std.max
    def max(*count, axis: nil, &block) = block || count.any? ? super(*count, &block) : Std.max(self, axis:)

    # @return [Integer, Buffer] as Std.argmin
    def argmin(axis: nil) = Std.argmin(self, axis:)

    # @return [Integer, Buffer] as Std.argmax
    def argmax(axis: nil) = Std.argmax(self, axis:)

    # @return [Buffer] a copy with another dtype, as Std.astype
    def astype(dtype) = Std.astype(self, dtype)

    private

    def array?(value) = value.is_a?(Buffer) || value.is_a?(Array) || value.is_a?(String) || NumoArrays.numo?(value)

    def refuse_element(rows)
      return unless rows.size > 1 && ndim > 1

      raise ArgumentError, "[first, count] are rows, as in an Array. Set an element with buffer[i][j] = value, " \
                           "and rows with a Range."
    end
  end
end
