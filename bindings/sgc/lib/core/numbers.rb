# frozen_string_literal: true

module SGC
  module Core
    # Ruby's numbers as C's. A value that C would wrap, cut or make infinite is a RangeError or a
    # TypeError, whose message reads on from the name of what takes it.
    module Numbers
      DIRECTIVES = { 1 => "C", 2 => "S", 4 => "L", 8 => "Q" }.freeze

      # By kind and size. An "integer" has no known sign.
      RANGES = [1, 2, 4, 8, 16].each_with_object({ "int" => {}, "uint" => {}, "integer" => {} }) do |size, ranges|
        half = 1 << ((8 * size) - 1)
        ranges["int"][size] = -half..half - 1
        ranges["uint"][size] = 0..(2 * half) - 1
        ranges["integer"][size] = -half..(2 * half) - 1
      end.freeze

      FLOAT_MAX = Math.ldexp((2**24) - 1, 104)

      # The least magnitudes that round to infinity, by the bits of the fraction.
      OVERFLOWS = { 7 => Math.ldexp(511, 119), 10 => 65_520.0, 23 => Math.ldexp((2**25) - 1, 103),
                    52 => (2**1024) - (2**970) }.freeze
      FRACTIONS = { 2 => 10, 4 => 23, 8 => 52 }.freeze

      class << self
        # @return [String] the bytes of a value
        def pack(value, kind, size)
          case kind
          when "float" then pack_real(value, FRACTIONS.fetch(size))
          when "bfloat" then pack_real(value, 7)
          else pack_integer(integer(value, RANGES[kind][size]), size)
          end
        end

        def integer(value, range)
          raise TypeError, "needs an Integer, got #{describe(value)}" unless value.is_a?(Integer)
          raise RangeError, "needs a value in #{range}, got #{value}" unless range.cover?(value)

          value
        end

        def describe(value)
          case value
          when Numeric, Symbol then "the #{value.class} #{value.inspect}"
          when nil, true, false then value.inspect
          else "#{value.class.to_s.match?(/\A[AEIO]/) ? "an" : "a"} #{value.class}"
          end
        end

        private

        def pack_integer(value, size) = size == 16 ? [value, value >> 64].pack("Q2") : [value].pack(DIRECTIVES[size])

        def pack_real(value, fraction)
          value = real(value, OVERFLOWS[fraction])
          case fraction
          when 52 then [value].pack("d")
          when 23 then [value.finite? ? value.clamp(-FLOAT_MAX, FLOAT_MAX) : value].pack("f")
          else [([value].pack("G").getbyte(0)[7] << 15) | short_bits(value.abs, fraction)].pack("S")
          end
        end

        def real(value, overflow)
          raise TypeError, "needs a number, got #{describe(value)}" unless value.is_a?(Numeric) && value.real?
          raise RangeError, "would make #{value} infinite" if value.finite? && value.abs >= overflow

          value.to_f
        end

        # The 15 bits of a half's or a bfloat's magnitude.
        def short_bits(magnitude, fraction)
          return magnitude.nan? ? 0x7fff : 0x7fff >> fraction << fraction unless magnitude.finite?
          return 0 if magnitude.zero?

          least = 2 - (1 << (14 - fraction))
          exponent = [Math.frexp(magnitude).last - 1, least].max
          ((exponent - least) << fraction) + Math.ldexp(magnitude, fraction - exponent).to_r.round(half: :even)
        end
      end
    end
  end
end
