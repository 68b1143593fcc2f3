# frozen_string_literal: true

module Kernport
  module Compiler
    # The two kernels of a reduction: +first+ reads the elements, and +later+ the totals of their parts.
    class ReductionKernels
      # What the tokens of the key stand for, in their order. +change+ is the Closure of +map+, or nil.
      Given = Struct.new(:storage, :initial, :block, :change)

      attr_reader :first, :later, :dtype

      # +method+ is the function of helpers.cuh: reduce_rows or reduce_columns.
      def initialize(definition, (_, options, method, *tokens))
        @definition = definition
        @tokens = tokens
        @program = Program.new(options)
        @reading, item = translate { |translator, given| read(translator, given) }
        settle_total(item.type)
        @dtype = @total.dtype
        headers = method == :reduce_rows ? ["cub/block/block_reduce.cuh"] : []
        library = @program.compile(@program.source(code(method, item), @reading, @combining, headers:))
        @first, @later = %w[ruby_reduce ruby_reduce_parts].map { library[_1] }
      end

      private

      def translate
        Translator.settle(@program, @definition.place) do |translator|
          parameters = Parameters.new(translator.function, @tokens)
          @given = Given.new(parameters.storage("elements", parameters.token), parameters.value("initial"),
                             parameters.closure(@definition), parameters.value("map"))
          yield(translator, @given).tap do |value|
            translator.refuse("the block must give a number, and gives #{value.phrase}") unless number?(value)
            translator.refuse("the blocks of a reduction cannot write to a buffer") if parameters.written?
          end
        end
      end

      def number?(value) = value.is_a?(Value) && value.type.is_a?(Type)

      def read(translator, given)
        element = given.storage.element or raise ArgumentError, "a block cannot be given this buffer's elements"
        translator.element_index = Value.new("KpPosition", Parameters::EXTENT)
        item = translator.hold(element.read(Slot.new("#{given.storage.code}[KpPosition]")))
        given.change == NIL_VALUE ? item : translator.call(given.change, [item])
      end

      # The total's type holds the initial value, an element, and what the block makes of two such.
      def settle_total(type)
        unless number?(@given.initial)
          raise ArgumentError, "the initial value must be a number, got #{@given.initial.phrase}"
        end

        @total = widened(@given.initial.type, type)
        loop do
          @combining, @combined = translate do |translator, given|
            translator.element_index = true
            translator.call(given.block, %w[KpLeft KpRight].map { Value.new(_1, @total) })
          end
          break if @total == (@total = widened(@total, @combined.type))
        end
      end

      def widened(one, other)
        type = one.or(other) or @definition.place.refuse("the total cannot be both #{one.phrase} and #{other.phrase}")
        type.with_width((Type::ANY_WIDTH if type.integer?))
      end

      def code(method, item)
        total = @total.code
        head = "__device__ __forceinline__ #{total}"
        pair = ["#{total} KpLeft", "#{total} KpRight"]
        <<~CUDA
          #{@reading.definition("#{head} ruby_element", "long long KpPosition", result: item.as(@total))}
          #{@combining.definition("#{head} ruby_block", *pair, result: @combined.as(@total))}
          #{kernel("ruby_reduce", method, "::ruby_element(#{names}, KpPosition)")}
          #{kernel("ruby_reduce_parts", method, "((const #{total}*)KpParts)[KpPosition]", "const #{pointee}* KpParts")}
        CUDA
      end

      def names = @reading.parameter_names.join(", ")
      def pointee = Element.holding(@total).pointee

      def kernel(name, method, read, *more)
        total = @total.code
        sizes = %w[KpOuter KpLength KpInner KpCount].map { "long long #{_1}" }
        parameters = @reading.parameter_list(*more, "#{pointee}* KpTotals", *sizes)
        "#{Function.line_directive(@definition.place)}\n__global__ void #{name}(#{parameters}) { kp::#{method}(" \
          "[=](long long KpPosition) { return #{read}; }, " \
          "[=](#{total} KpLeft, #{total} KpRight) { return ::ruby_block(#{names}, KpLeft, KpRight); }, " \
          "#{@given.initial.as(@total)}, (#{total}*)KpTotals, {KpOuter, KpLength, KpInner, KpCount}); }"
      end
    end
  end
end
