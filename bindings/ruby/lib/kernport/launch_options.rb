# frozen_string_literal: true

module Kernport
  # kp_launch_options, as bytes.
  #
  # @api private
  module LaunchOptions
    SIZE = 160
    AS_FOUND = 2
    NAMES = %i[threads grid block shared cooperative cluster].freeze

    class << self
      # Packs any options. The loader judges them.
      def pack(stream, threads: nil, grid: nil, block: nil, shared: nil, cooperative: false, cluster: nil)
        flags = AS_FOUND | (Values.flag?(cooperative, "cooperative") ? 1 : 0)
        [SIZE, *extent(threads, "threads"), *extent(grid, "grid"), *extent(block, "block"),
         *Values.sizes([shared.nil? ? 0 : shared], "shared"), stream, flags,
         *extent(cluster, "cluster")].pack("Qq13QQq4")
      end

      # The fields of a kp_extent.
      def extent(extent, name)
        return [0, 0, 0, 0] if extent.nil?

        sizes = Values.sizes(extent, name)
        raise Native.refusal("no sizes", name) if sizes.empty?

        [sizes.size, *sizes, 0, 0].take(4)
      end
    end
  end
end
