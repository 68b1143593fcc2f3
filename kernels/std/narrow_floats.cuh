// The 8- and 16-bit floats, by their bits. CUDA's own types take long to compile, and the 8-bit
// ones saturate.
#pragma once

#include <cstdint>

/// A type with no infinity uses its highest exponent for numbers, and has one NaN of each sign.
template <class Bits, unsigned FractionBits, bool HasInfinity = true>
struct NarrowFloat {
  /// The nearest, or the even one of two. What is too large becomes an infinity, or else NaN.
  __device__ static NarrowFloat nearest(float value) {
    const uint32_t all = __float_as_uint(value);
    const uint32_t size = all & 0x7fffffffU;
    uint32_t rounded = 0;
    if (size < rebias + (1U << 23)) {
      // A subnormal: the last place of this sum is its last place, so the addition rounds it.
      constexpr uint32_t addend = rebias + ((dropped + 1) << 23);
      rounded = __float_as_uint(__uint_as_float(size) + __uint_as_float(addend)) - addend;
    } else {
      const uint32_t below_half = (1U << (dropped - 1)) - 1;
      rounded = (size - rebias + below_half + (size >> dropped & 1U)) >> dropped;
    }
    rounded = size > float_infinity ? nan : rounded < too_large ? rounded : too_large;
    return {static_cast<Bits>(rounded | (all >> 31) * sign)};
  }

  [[nodiscard]] __device__ float widened() const {
    const uint32_t size = bits & (sign - 1);
    // With a float's own bias the number is too small by a power of two, also if it is subnormal.
    const float scaled = __uint_as_float(size << dropped) * __uint_as_float(rebias + (127U << 23));
    const uint32_t special = HasInfinity && size == too_large ? float_infinity : float_nan;
    const uint32_t wide = size < too_large ? __float_as_uint(scaled) : special;
    return __uint_as_float(wide | (bits >= sign ? 1U << 31 : 0));
  }

  Bits bits;

 private:
  static constexpr uint32_t float_infinity = 0x7f800000;
  static constexpr uint32_t float_nan = 0x7fc00000;
  static constexpr uint32_t sign = 1U << (8 * sizeof(Bits) - 1);
  static constexpr uint32_t highest_exponent = (sign - 1) >> FractionBits;
  /// The bits that a float's fraction has beyond this one's.
  static constexpr uint32_t dropped = 23 - FractionBits;
  /// The difference between the two exponents' biases, where a float has its exponent.
  static constexpr uint32_t rebias = (127 - highest_exponent / 2) << 23;
  static constexpr uint32_t too_large = HasInfinity ? highest_exponent << FractionBits : sign - 1;
  static constexpr uint32_t nan = too_large | 1U << (FractionBits - 1);
};

using Float16 = NarrowFloat<uint16_t, 10>;
using BFloat16 = NarrowFloat<uint16_t, 7>;
using Float8E4M3 = NarrowFloat<uint8_t, 3, false>;
using Float8E5M2 = NarrowFloat<uint8_t, 2>;
