# frozen_string_literal: true

module Kernport
  module Compiler
    # The kernel of a map. A thread's elements are a grid apart, and it reads them all before it computes the first.
    class MapKernel
      # +read+ is the code for its element at KpPosition, and +local+ the block's parameter for that.
      Operand = Struct.new(:element, :read, :local)

      attr_reader :kernel, :dtypes, :per_thread

      def initialize(definition, (_, options, wanted, *tokens))
        @definition = definition
        @wanted = wanted
        program = Program.new(options)
        @function, = Translator.settle(program, definition.place) { translate(_1, Parameters.new(_1.function, tokens)) }
        @dtypes = @results.values.map(&:dtype)
        @kernel = program.compile(program.source(code, @function))["ruby_map"]
      end

      def several? = @several

      private

      def translate(translator, parameters)
        @function = translator.function
        @operands = []
        count = parameters.token
        @extents = Array.new(parameters.token) { _1.zero? ? nil : parameters.number("extent", Parameters::EXTENT).code }
        given = Array.new(count) { operand(parameters, @definition.parameter_names[_1] || "operand") }
        translator.element_index = Value.new("KpPosition", Parameters::EXTENT)
        finish(translator, translator.call(parameters.closure(@definition), given))
      end

      def operand(parameters, name)
        return parameters.value(name) unless parameters.token?(:elements)

        offset = offset_for(parameters.token)
        code = parameters.token
        return Value.new("(#{parameters.number(name, Type::INTEGER).code} + #{offset})", Type::INTEGER) unless code

        storage = parameters.storage(name, code)
        element = storage.element or raise ArgumentError, "a block cannot be given a #{DType.of_code(code)}"
        @operands << Operand.new(element, "#{storage.code}[#{offset}]", "KpItem#{@operands.size}")
        element.read(Slot.new(@operands.last.local))
      end

      def offset_for(mask)
        return "KpPosition" if mask == (1 << @extents.size) - 1

        axes = @extents.each_index.select { mask[_1] == 1 }
        return "0" if axes.empty?

        axes.drop(1).reduce(index_along(axes.first)) { "(#{_1} * #{@extents[_2]} + #{index_along(_2)})" }
      end

      def index_along(axis)
        inner = @extents.drop(axis + 1).reverse.map { " / #{_1}" }.join
        "(long long)((kp::word)KpPosition#{inner}#{" % #{@extents[axis]}" if axis.positive?})"
      end

      def finish(translator, value)
        wanted = [*@wanted].map { element_for(_1) }
        @several = value.is_a?(List) && (@wanted.is_a?(Array) || !wanted.first.is_a?(Record))
        @results = values_in(value).each_with_index.to_h do |each, at|
          result(translator, each, wanted[at] || wanted.first, at)
        end
        @per_thread = translator.loops.zero? ? 4 : 1
      end

      def values_in(value)
        values = @several ? value.items : [value]
        return values unless @wanted.is_a?(Array) && @wanted.size != values.size

        raise ArgumentError, "dtype has #{@wanted.size} dtypes, and the block gives #{values.size} values"
      end

      def element_for(dtype)
        Element.of(DType.resolve(dtype).description) or raise ArgumentError, "a block cannot give a #{dtype}"
      end

      def result(translator, value, element, index)
        unless element || value.is_a?(Value)
          translator.refuse("the block must give a number, and gives #{value.phrase}")
        end
        element ||= Element.holding(value.type)
        @function.use(element)
        name = @function.name(index.zero? ? "result" : "result_#{index}")
        translator.write(Slot.new("((#{element.code}*)#{name})[KpPosition]", element), value)
        [name, element]
      end

      def code
        results = @results.map { |name, element| "#{element.pointee}* #{name}" }
        items = @operands.map { "#{_1.element.code} #{_1.local}" }
        own = ["KpPosition", *@operands.map { "#{_1.local}[KpTurn]" }]
        body = wrapper(items, [*@function.parameter_names, *@results.keys, *own]).tr("\n", " ")
        <<~CUDA
          #{@function.definition("__device__ __forceinline__ void ruby_block", *results, "long long KpPosition", *items)}
          #{Function.line_directive(@definition.place)}
          __global__ void ruby_map(#{@function.parameter_list(*results, "long long KpSize")}) { #{body}}
        CUDA
      end

      # It has the block's first line.
      def wrapper(items, arguments)
        loop = %[_Pragma("unroll") for (int KpTurn = 0; KpTurn < #{@per_thread}; ++KpTurn) ] \
               "if (const long long KpPosition = KpFirst + KpTurn * KpStride; KpPosition < KpSize)"
        <<~CUDA
          const long long KpFirst = (long long)blockIdx.x * blockDim.x + threadIdx.x;
          const long long KpStride = (long long)gridDim.x * blockDim.x;
          #{items.map { "#{_1}[#{@per_thread}];" }.join(" ")}
          #{loop} { #{@operands.map { "#{_1.local}[KpTurn] = #{_1.read};" }.join(" ")} }
          #{loop} ::ruby_block(#{arguments.join(", ")});
        CUDA
      end
    end
  end
end
