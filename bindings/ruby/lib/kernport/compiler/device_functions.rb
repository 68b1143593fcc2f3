# frozen_string_literal: true

module Kernport
  module Compiler
    # Calls of the __device__ functions of included files, for the Translator. The C++ compiler chooses among
    # overloads, and tells the result's type through the signature of a small kernel.
    module DeviceFunctions
      PROBE = <<~CUDA
        template <class KpType> struct kp_plain { using type = KpType; };
        template <class KpType> struct kp_plain<KpType&> : kp_plain<KpType> {};
        template <class KpType> struct kp_plain<const KpType> : kp_plain<KpType> {};
        %<directive>s
        __global__ void kp_probe(kp_plain<decltype(%<call>s)>::type* result%<structs>s) {}
      CUDA

      private

      # nil if no file is included.
      def device_function(name, given)
        return unless @program.includes? && name.match?(/\A[A-Za-z_]\w*\z/)

        types = given.map { cpp_type(_1, given) }
        result = result_of(name, given, types)
        call = "::#{name}(#{given.zip(types).map { cpp_argument(*_1) }.join(", ")})"
        return NIL_VALUE.tap { emit("#{call};") } unless result

        @function.use(result)
        code = result.pointee == "void" ? "kp::same_bytes<#{result.code}>(#{call})" : "(#{result.type.code})#{call}"
        temporary(code, result.type)
      end

      # One of Ruby's Floats goes as a float beside a float32.
      def cpp_type(value, all)
        return "#{cpp_name(value.storage.element)}*" if value.is_a?(View)

        refuse("a __device__ function cannot be given #{value.phrase}") if !value.is_a?(Value) || value.type.complex?
        return cpp_name(value.type) unless value.type.float? && value.type.precision.nil?

        all.grep(Value).map(&:type).select(&:float?).reduce(:with).code
      end

      def cpp_name(type) = type.is_a?(Record) ? "::#{type.name}" : type.code

      def cpp_argument(value, type)
        if value.is_a?(Value)
          return value.type.is_a?(Record) ? "kp::same_bytes<#{type}>(#{value.code})" : "(#{type})#{value.code}"
        end

        value.storage.written = true
        start = value.offset ? "#{value.offset.code} * #{size_of(value.extents).code}" : 0
        "(#{type})(#{value.storage.code} + #{start})"
      end

      # The Element of the result; nil for void.
      def result_of(name, given, types)
        records = given.map { _1.is_a?(View) ? _1.storage.element : _1.type }.grep(Record).uniq
        result, *theirs = probe(name, types, records).map { |each| each["element"]&.then { DType.of_code(_1) } }
        records.zip(theirs) do |record, dtype|
          refuse("the buffer's #{record.name} differs from that of the included files") unless dtype == record.dtype
        end
        result && (Element.of(result.description) || refuse("a kernel cannot use the #{result} that `#{name}` gives"))
      end

      def probe(name, types, records)
        call = "::#{name}(#{types.map { "static_cast<#{_1}>(*(#{_1}*)0)" }.join(", ")})"
        structs = records.map { ", #{cpp_name(_1)}*" }.join
        @program.parameters_of(format(PROBE, directive: Function.line_directive(@place), call:, structs:), "kp_probe")
      rescue CompileError => e
        refuse("cannot call `#{name}(#{types.join(", ")})` of the included files:\n#{e.message}")
      end
    end
  end
end
