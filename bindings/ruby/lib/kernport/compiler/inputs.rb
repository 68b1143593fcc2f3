# frozen_string_literal: true

module Kernport
  module Compiler
    # Takes the values of one call apart, into the kernel's arguments and a key of tokens. The key is all that the
    # code depends on, so calls with the same key share a build. Parameters reads it back.
    class Inputs
      DEEPEST = 32
      RANKS = 64 # a buffer's token is its dtype's code times this, plus its rank

      attr_reader :key, :arguments

      # The dtype's code and the shape of a buffer or a host array. An Array has int64, float64, complex128 or bool.
      def self.layout_of(array)
        return [array.type.code, array.shape] if array.is_a?(Buffer)
        return [Native.dtype(NumoArrays.dtype(array)), array.shape] unless array.is_a?(Array)

        shape = []
        row = array
        (shape << row.size) && (row = row.first) while row.is_a?(Array) && shape.size < DEEPEST
        [Native.dtype(dtype_of(array.flatten(shape.size))), shape]
      end

      def self.dtype_of(items)
        return :int64 if items.all?(Integer)
        return :bool if [true, false].include?(items.first)

        items.any?(Complex) ? :complex128 : :float64
      end

      def self.array?(value) = value.is_a?(Buffer) || value.is_a?(Array) || NumoArrays.numo?(value)

      # A buffer for a host array, and anything else as it is.
      def self.on_device(value)
        value.is_a?(Buffer) || !array?(value) ? value : Kernport.array(value, DType.of_code(layout_of(value).first))
      end

      def initialize(key)
        @key = key
        @arguments = []
        @depth = 0
      end

      def add(value)
        case value
        when Float then add_leaf(:float, value)
        when Buffer then add_array(value, value.type.code, value.shape)
        when Integer then add_leaf(value.bit_length < 64 || value.negative? ? :signed : :unsigned, value)
        when true, false then add_leaf(:bool, value)
        when Proc, SavedBlock then add_lambda(value)
        else add_other(value)
        end
      end

      # An operand of a map. The key has its shape, and Parameters does not read that back.
      def add_operand(value)
        if value.is_a?(Buffer)
          @key.push(:buffer, value.type.code).concat(value.shape) << nil
          @arguments << value
        elsif value.is_a?(Range)
          @key.push(:indices, value.begin.is_a?(Integer) && value.end.is_a?(Integer) && value.size)
          @arguments << value.begin
        else
          Inputs.array?(value) ? add_operand(Inputs.on_device(value)) : add(value)
        end
      end

      def add_captured(block, definition)
        return if definition.names.empty?

        index = -1
        definition.captured(block).each do |value|
          definition.fixed?(index += 1) && value.is_a?(Numeric) ? @key << :fixed << value : add(value)
        end
      end

      private

      def add_leaf(token, value)
        @key << token
        @arguments << value
      end

      def add_lambda(block)
        definition = Definition.of(block)
        @key << :lambda << definition
        nested(block) { add_captured(block, definition) }
      end

      def add_array(array, code, shape)
        @key << ((code * RANKS) + shape.size)
        (@arguments << array).concat(shape)
      end

      def add_other(value)
        case value
        when Symbol, Module, DType, nil then @key << :fixed << value
        when Scalar then add_leaf(:scalar, value.value) && (@key << value.type.code)
        when Complex then (@key << :complex) && @arguments.concat(value.rect)
        when Range then add_parts(value, [:range, value.exclude_end?], [value.begin, value.end])
        else add_collection(value)
        end
      end

      def add_collection(value)
        return add_array(value, *Inputs.layout_of(value)) if Inputs.array?(value)
        return @key << :other << value.class unless value.is_a?(Hash) || Values.record?(value)

        fields = value.to_h
        add_parts(value, [:fields, fields.keys], fields.values)
      end

      def add_parts(whole, tokens, parts)
        @key.concat(tokens)
        nested(whole) { parts.each { add(_1) } }
      end

      def nested(value)
        if (@depth += 1) > DEEPEST
          Definition.of(value).place.refuse("a kernel's lambda cannot call itself") if value.is_a?(Proc)
          raise Native.refusal("cycle", value.class)
        end
        yield
        @depth -= 1
      end
    end
  end
end
