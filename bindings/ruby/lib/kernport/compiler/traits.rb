# frozen_string_literal: true

module Kernport
  module Compiler
    # Tells the compiled entry what the values of a map must be like for the same kernel to serve, and which of their
    # parts are its arguments. Those are the ones that Inputs finds. entry/maps.c has the forms of a trait.
    module Traits
      # Each gives the parts of a value.
      INDICES = ->(range) { [range.begin, range.end.is_a?(Integer) && range.begin.is_a?(Integer) && range.size] }
      SPAN = ->(range) { [range.exclude_end?, range.begin, range.end] }
      SCALAR = ->(scalar) { [scalar.type, scalar.value] }
      FIELDS = ->(whole) { (fields = whole.to_h).values << fields.keys }
      RECT = :rect.to_proc

      # Each of these gives nil for what only Inputs can take apart, such as a host array.
      class << self
        def of_call(operands, block, keywords)
          traits = [same((keywords unless keywords.empty?)), *operands.map { of_operand(_1) }, *of_captured(block)]
          traits if traits.all?
        end

        private

        def of_operand(value)
          case value
          when Buffer then [:buffer, value.type, value.shape, []]
          when Range then parts(value, INDICES, [of(value.begin), same(value.size)])
          else of(value)
          end
        end

        def of_captured(block)
          definition = Definition.of(block)
          definition.captured(block).each_with_index.map do |value, index|
            definition.fixed?(index) && value.is_a?(Numeric) ? same(value) : of(value)
          end
        end

        def of(value)
          case value
          when Buffer then [:buffer, value.type, value.shape, value.shape]
          when Float then [:float]
          when Integer then [:integer] if value.bit_length < 64
          when true, false then [:bool]
          when Symbol, Module, DType, nil then same(value)
          else of_whole(value)
          end
        end

        def of_whole(value)
          case value
          when Proc then parts(value, Definition.of(value), of_captured(value), :lambda)
          when Scalar then parts(value, SCALAR, [same(value.type), of_number(value.value)])
          when Complex then parts(value, RECT, value.rect.map { of_number(_1) })
          when Range then parts(value, SPAN, [same(value.exclude_end?), of(value.begin), of(value.end)])
          else of_fields(value) if value.is_a?(Hash) || Values.record?(value)
          end
        end

        def of_fields(whole)
          traits = whole.to_h.values.map { of(_1) }
          is_plain = whole.method(:to_h).owner.name&.match?(/\A(Struct|Data)\z/)
          is_plain ? parts(whole, traits.size, traits, :record) : parts(whole, FIELDS, traits << same(whole.to_h.keys))
        end

        def of_number(value) = (of(value) if value.is_a?(Float) || value.is_a?(Integer))
        def parts(value, detail, traits, kind = :parts) = ([kind, value.class, detail, traits] if traits.all?)
        def same(value) = [:same, Compiler.copy(value)]
      end
    end
  end
end
