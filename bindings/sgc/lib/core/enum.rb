# frozen_string_literal: true

module SGC
  module Core
    # A C enum, or a set of flags, as a class.
    class Enum
      private_class_method :new

      class << self
        # @param names [Array<Symbol>] members that count up from +from+
        # @param members [Hash{Symbol => Integer}] the others
        def define(*names, from: 0, **members)
          all = names.each.with_index(from).to_h.merge(members).freeze
          Class.new(self) { @members = all }
        end

        # @return [Array<Symbol>]
        def symbols = @members.keys

        # @return [Integer, Symbol, nil] a symbol's number, or the first symbol that has a number
        def [](key) = key.is_a?(Symbol) ? @members[key] : @members.key(key)

        # @param flags [Array<Symbol, Integer, Array>] members
        # @return [Integer] their union
        def value(*flags)
          flags.flatten.reduce(0) do |union, flag|
            raise ArgumentError, "#{self} has no #{flag.inspect}. It has #{symbols.join(", ")}." unless self[flag]

            union | @members.fetch(flag, flag)
          end
        end
      end
    end

    # The members of the enums that the two APIs have in common.
    module Members
      LIMITS = %i[STACK_SIZE PRINTF_FIFO_SIZE MALLOC_HEAP_SIZE].freeze
      CACHES = %i[PREFER_NONE PREFER_SHARED PREFER_L1].freeze
      EVENT_FLAGS = %i[DEFAULT BLOCKING_SYNC DISABLE_TIMING].freeze
      COMPUTE_MODES = %i[DEFAULT EXCLUSIVE PROHIBITED EXCLUSIVE_PROCESS].freeze
      ADDRESS_MODES = %i[WRAP CLAMP MIRROR BORDER].freeze
      FILTER_MODES = %i[POINT LINEAR].freeze
      FUNCTION_ATTRIBUTES = %i[MAX_THREADS_PER_BLOCK SHARED_SIZE_BYTES CONST_SIZE_BYTES LOCAL_SIZE_BYTES NUM_REGS
                               PTX_VERSION BINARY_VERSION].freeze

      def self.context_flags(prefix)
        { AUTO: 0, SPIN: 1, YIELD: 2, BLOCKING_SYNC: 4 }
          .transform_keys { :"#{prefix}_#{_1}" }.merge(BLOCKING_SYNC: 4, MAP_HOST: 8, LMEM_RESIZE_TO_MAX: 16)
      end
    end
  end
end
