# frozen_string_literal: true

module Kernport
  # Standard kernels, for buffers of 32- and 64-bit integers and floats: +Kernport.std.sum(x)+.
  #
  # Each runs on its first buffer's device, in the order of the current stream. The first use with a
  # dtype loads it, and may build it. A host array with a dtype, such as one of Numo's, may stand
  # for a buffer. A negative axis counts from the end, and a result along an axis is queued.
  module Std
    class << self
      # @return [Numeric, Buffer] the sum of all the elements, or the sums along an axis. Integers are
      #   added in 64 bits.
      def sum(buffer, axis: nil) = reduce("sum", buffer, axis)

      # @return [Numeric, Buffer] the least element, or the least along an axis. A NaN wins.
      def min(buffer, axis: nil) = reduce("min", buffer, axis)

      # @return [Numeric, Buffer] the greatest element, or the greatest along an axis. A NaN wins.
      def max(buffer, axis: nil) = reduce("max", buffer, axis)

      # @return [Integer, Buffer] the flat index of the first least element, or the int64 indices along
      #   an axis. A NaN wins.
      def argmin(buffer, axis: nil) = reduce("argmin", buffer, axis)

      # @return [Integer, Buffer] the flat index of the first greatest element, or the int64 indices
      #   along an axis. A NaN wins.
      def argmax(buffer, axis: nil) = reduce("argmax", buffer, axis)

      # Converts between any dtypes of bools and numbers. An integer wraps in a narrower one. A float is
      # cut toward zero for an integer, and stops at the ends of its range, and NaN is 0.
      #
      # @return [Buffer] a new one, also for the same dtype
      def astype(buffer, dtype) = call("astype", buffer, DType.resolve(dtype).code)

      # @return [Buffer] the inclusive running sums, in the same dtype. Integers wrap.
      def scan(buffer) = call("scan", buffer)

      # @return [Buffer] the elements in rising order, with NaNs last
      def sort(buffer) = call("sort", buffer)

      # @return [Buffer] the int64 indices that sort it. Equal elements keep their order.
      def argsort(buffer) = call("argsort", buffer)

      # @param axis [Integer] may be left out for a buffer of one axis
      # @return [Array(Buffer, Buffer)] the greatest elements, from the greatest down, and their indices
      def topk(buffer, count, axis: nil) = call("topk", buffer, count, axis)

      # @param indices [Buffer, Array<Integer>] of which a negative one counts from the end
      # @return [Buffer] those rows of a buffer of any dtype
      def take(buffer, indices) = call("take", buffer, indices)

      # Adds +factor+ times +source+ to +target+.
      #
      # @return [Buffer] the target
      def axpy(factor, source, target) = target.tap { call("axpy", factor, source, target) }

      # Sets every element of a buffer of any dtype.
      #
      # @return [Buffer] the same buffer
      def fill(buffer, value) = buffer.tap { call("fill", buffer, value) }

      # @param seed [Integer] gives the same numbers on every device
      # @return [Buffer] floats from 0 up to 1, or integers of their whole range
      def uniform(shape, dtype = :float32, seed: nil) = call("uniform", shape, DType.resolve(dtype).code, seed)

      # @return [Buffer] floats with a mean of 0 and a deviation of 1
      def normal(shape, dtype = :float32, seed: nil) = call("normal", shape, DType.resolve(dtype).code, seed)

      # Loads all the kernels for these dtypes, or for all, as a server does before it forks.
      #
      # @return [nil]
      def preload(*dtypes)
        call("preload", nil) if dtypes.empty?
        dtypes.each { call("preload", DType.resolve(_1).code) }
        nil
      end

      private

      # Passing a nil would cost a share of a quick sum.
      def reduce(name, buffer, axis) = axis.nil? ? call(name, buffer) : call(name, buffer, axis)

      def call(name, *arguments)
        Arguments.new("std.#{name}").use(arguments) do |*tagged|
          Allocation.collecting(0) { |flags| Results.receive { Native.call(:kp_std_call, name, *tagged, flags, _1) } }
        end
      end
    end
  end
end
