# frozen_string_literal: true

module Kernport
  # kp_launch_options, as bytes.
  module LaunchOptions
    SIZE = 128

    # The same struct for the usual launches, with zeros in the fields that they leave out.
    THREADS_FORMAT = "Qqqx104"
    GRID_FORMAT = "Qx32qqx16qqx40"

    class << self
      # Packs any options. The loader judges them.
      def pack(threads, grid, block, shared, cooperative: false, stream: nil)
        [SIZE, *extent(threads, "threads"), *extent(grid, "grid"), *extent(block, "block"),
         *Values.sizes([shared.nil? ? 0 : shared], "shared"), handle_of(stream), cooperative ? 1 : 0].pack("Qq13QQ")
      end

      private

      def handle_of(stream)
        return stream&.handle || 0 if stream.nil? || stream.is_a?(Stream)

        raise ArgumentError, "stream needs a Stream, got #{stream.inspect}. A parameter of that name goes by position."
      end

      def extent(extent, name)
        return [0, 0, 0, 0] if extent.nil?

        sizes = Values.sizes(extent, name)
        raise ArgumentError, "#{name} is empty" if sizes.empty?

        [sizes.size, *sizes, 0, 0].take(4)
      end
    end
  end
end
