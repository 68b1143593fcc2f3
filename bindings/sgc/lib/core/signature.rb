# frozen_string_literal: true

module SGC
  module Core
    # A kernel as its image describes it. It packs arguments as the parameters' own types.
    class Signature
      # How a number goes, by the kind of its parameter.
      NUMBERS = { "int" => "int", "uint" => "uint", "integer" => "integer", "enum" => "integer", "texture" => "uint",
                  "surface" => "uint", "float" => "float", "bfloat" => "bfloat" }.freeze
      SCALARS = [*NUMBERS.keys, "bool", "pointer"].freeze
      BOOLEANS = { false => 0, true => 1 }.freeze

      # Takes what an argument is now, so that later changes do not reach the kernel.
      def self.capture(api, value)
        case value
        when api.pointer_class then Operand.of(value)
        when String then value.b
        when Numeric, true, false then value
        else raise TypeError, "a kernel takes numbers, a #{api.pointer_class} or a struct's bytes in a String, " \
                              "got #{Numbers.describe(value)}"
        end
      end

      attr_reader :name, :symbol, :image, :parameters

      def initialize(api, kernel)
        @api = api
        @name, @symbol, @image, @text, @parameters = kernel.values_at(:name, :symbol, :image, :signature, :parameters)
      end

      def to_s = @text

      # @param values [Array] captured arguments
      # @return [Array<String>] the bytes of each
      def pack(values)
        require_count(values.size)
        pack_first(values)
      end

      # The same for a list that may stop short.
      def pack_first(values)
        require_count(values.size) if values.size > parameters.size
        values.each_with_index.map { |value, index| pack_one(index, value) }
      end

      def require_count(count)
        @api.invalid("#{self}: needs #{parameters.size} arguments, got #{count}") if count != parameters.size
      end

      def pack_one(index, value)
        bytes(value, *parameters[index].values_at(:kind, :size))
      rescue RangeError, TypeError => e
        @api.reject(e, subject(index))
      end

      # Whether the parameter is known to be one number or pointer.
      def scalar?(index) = SCALARS.include?(parameters[index][:kind])

      # Whether it could be one, or as well a struct.
      def ambiguous?(index)
        parameters[index][:kind] == "unknown" && Numbers::DIRECTIVES.key?(parameters[index][:size])
      end

      def subject(index)
        name = parameters[index][:name].to_s
        "#{self}: argument #{index + 1}#{" (#{name})" unless name.empty?}"
      end

      private

      def bytes(value, kind, size)
        kind = convention(value, kind, size) if %w[integer unknown].include?(kind)
        case kind
        when "pointer" then pointer(value)
        when "bool" then [Numbers.integer(BOOLEANS.fetch(value) { number(value) }, 0..1)].pack("C")
        when *NUMBERS.keys then Numbers.pack(number(value), NUMBERS[kind], size)
        else aggregate(value, size)
        end
      end

      # Where the image does not tell the kind, the argument's class does.
      def convention(value, kind, size)
        case [value, kind, size]
        in [Operand, _, 8] then "pointer"
        in [true | false, _, 1] then "bool"
        in [Integer, _, 1 | 2 | 4 | 8] then "integer"
        in [Float, "unknown", 4 | 8] then "float"
        else kind
        end
      end

      def pointer(value)
        raise TypeError, "needs a #{@api.pointer_class}, got #{describe(value)}" unless value.is_a?(Operand)
        raise TypeError, "needs device memory, got host memory. Copy it to the device." if value.host

        [value.address].pack("Q")
      end

      def number(value) = value.is_a?(Operand) ? raise(TypeError, "needs a number, got a pointer") : value

      def aggregate(value, size)
        raise TypeError, "needs a String of #{size} bytes, got #{describe(value)}" unless value.is_a?(String)
        raise RangeError, "needs #{size} bytes, got #{value.bytesize}" unless value.bytesize == size

        value
      end

      def describe(value) = value.is_a?(Operand) ? "a pointer" : Numbers.describe(value)
    end
  end
end
