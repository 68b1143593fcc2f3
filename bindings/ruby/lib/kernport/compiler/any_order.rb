# frozen_string_literal: true

module Kernport
  module Compiler
    # A reduction combines elements and totals in any order, where +inject+ has one. This runs its block in plain Ruby
    # on a few numbers, which shows up the usual mistake: { |sum, x| sum + x * x }.
    module AnyOrder
      INTEGERS = [[2, 3, 7], [12, 18, 5]].freeze
      FLOATS = [[0.25, 0.625, 0.875], [1.5, 2.25, 7.0]].freeze

      class << self
        def check(block, dtype)
          definition = Definition.of(block)
          return unless definition.captured(block).all? { _1.is_a?(Numeric) || _1.is_a?(Module) }

          numbers = samples(dtype).find { depends_on_order?(block, _1) } or return
          definition.place.refuse(
            "the block's result depends on the order of #{numbers.join(", ")}, and a reduction takes the elements in " \
            "any order. To change each element first, give `map: ->(x) { ... }`."
          )
        end

        private

        def samples(dtype)
          return [true, false].repeated_combination(3).to_a if dtype == :bool

          dtype.end_with?("int64") ? INTEGERS : FLOATS
        end

        def depends_on_order?(block, numbers)
          first, *others = numbers.permutation.flat_map do |one, two, three|
            [block.call(block.call(one, two), three), block.call(one, block.call(two, three))]
          end
          others.any? { first.is_a?(Numeric) ? (_1 - first).abs > 1e-9 * first.abs : _1 != first }
        rescue StandardError
          false # it uses what only a kernel has, or is not meant for these numbers
        end
      end
    end
  end
end
