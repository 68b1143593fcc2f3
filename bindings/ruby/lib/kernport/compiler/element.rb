# frozen_string_literal: true

module Kernport
  module Compiler
    # A number dtype: how it is spelt in memory, and the Type that it is computed in.
    Element = Struct.new(:name, :code, :type, :header)

    # The table of those.
    class Element
      single = Type.new(:float, 32)
      integers = { 8 => "char", 16 => "short", 32 => "int", 64 => "long long" }.flat_map do |bits, code|
        [new("int#{bits}", bits == 8 ? "signed char" : code, Type::INTEGER),
         new("uint#{bits}", "unsigned #{code}", bits == 64 ? Type::UNSIGNED : Type.natural(bits))]
      end
      NUMBERS = [
        *integers, new("bool", "bool", Type::BOOL), new("float32", "float", single),
        new("float64", "double", Type.new(:float, 64)), new("float16", "__half", single, "cuda_fp16.h"),
        new("bfloat16", "__nv_bfloat16", single, "cuda_bf16.h"),
        new("float8_e4m3fn", "__nv_fp8_e4m3", single, "cuda_fp8.h"),
        new("float8_e5m2", "__nv_fp8_e5m2", single, "cuda_fp8.h"),
        *[32, 64].map { |bits| Type.new(:complex, bits).then { new(_1.dtype.name, _1.code, _1) } }
      ].to_h { [_1.name, _1.freeze] }.freeze

      # The Element or the Record for the loader's description of a dtype. nil if a kernel cannot use it.
      def self.of(description)
        case description["kind"]
        when "enum" then of(description["element"])
        when "struct", "array" then Record.of(description)
        else NUMBERS[description["name"]]
        end
      end

      def self.holding(type) = type.is_a?(Record) ? type : NUMBERS.fetch(type.dtype.name)

      def dtype = name.to_sym

      # What a kernel's parameter points to. The loader does not know the C++ types that are made up here.
      def pointee = type.complex? ? "void" : code

      def read(slot) = Value.new(code == type.code ? slot.code : "(#{type.code})#{slot.code}", type)

      # The code for a value as it is stored. nil if it does not fit.
      def stored(value)
        return unless holds?(value.type)
        return value.as(type) if code == type.code
        return "(#{code})#{value.code}" unless header

        "#{code}(#{value.as(value.type.to_float)})"
      end

      private

      def holds?(other)
        return type.bool? && other.bool? unless type.number? && other.number?

        type.complex? || (type.float? ? other.real? : other.integer?)
      end
    end
  end
end
