#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

/// Floats as a GPU treats them. Nothing here branches, so a loop over it can be vectorised.
namespace kp::engine {

/// The only NaNs that a GPU's arithmetic gives in these types.
constexpr uint32_t float_nan = 0x7fffffff;
constexpr uint16_t half_nan = 0x7fff;  ///< and bfloat16's

inline uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
inline uint64_t bits_of(double value) { return std::bit_cast<uint64_t>(value); }
inline float float_of(uint32_t bits) { return std::bit_cast<float>(bits); }
inline double double_of(uint64_t bits) { return std::bit_cast<double>(bits); }

/// Any NaN becomes the GPU's.
inline float canonical(float value) { return std::isnan(value) ? float_of(float_nan) : value; }

/// A NaN that a GPU computes in doubles is the first NaN of these inputs, made quiet, if there is
/// one. For `a + b` and `a * b` their order is b, a; for `a * b + c` it is b, c, a.
template <class... Inputs>
double passing_nan(double result, Inputs... in) {
  constexpr uint64_t quiet = uint64_t{1} << 51;
  const std::array<double, sizeof...(in)> all{in...};
  double nan = double_of(0xfff8'0000'0000'0000);
#pragma GCC unroll 3
  for (size_t index = all.size(); index > 0; --index)
    nan = std::isnan(all[index - 1]) ? all[index - 1] : nan;
  return std::isnan(result) ? double_of(bits_of(nan) | quiet) : result;
}

/// `.ftz`: a subnormal number becomes a zero of its sign.
inline float flushed(float value) {
  const uint32_t bits = bits_of(value);
  return float_of((bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits);
}

inline float half_to_float(uint16_t half) {
  const uint32_t magnitude = half & 0x7fffU;
  const uint32_t normal = (magnitude << 13) + ((127 - 15) << 23);
  const uint32_t subnormal = bits_of(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  const uint32_t finite = magnitude < 0x400 ? subnormal : normal;
  const uint32_t number = (magnitude == 0x7c00 ? 0x7f800000 : finite) | ((half & 0x8000U) << 16);
  return float_of(magnitude > 0x7c00 ? float_nan : number);
}

/// To the nearest, and a tie to even.
inline uint16_t float_to_half(float value) {
  const uint32_t magnitude = bits_of(value) & 0x7fffffff;
  const uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // The last place of 0.5 is that of a subnormal half, so this addition does the rounding.
  const uint32_t subnormal = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
  const uint32_t finite = magnitude < bits_of(0x1p-14F) ? subnormal : normal;
  const uint32_t number = (finite < 0x7c00 ? finite : 0x7c00) | (bits_of(value) >> 16 & 0x8000);
  return static_cast<uint16_t>(magnitude > 0x7f800000 ? half_nan : number);
}

inline float bfloat_to_float(uint16_t bfloat) { return float_of(uint32_t{bfloat} << 16); }

/// To the nearest, and a tie to even.
inline uint16_t float_to_bfloat(float value) {
  const uint32_t bits = bits_of(value);
  const uint32_t number = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return static_cast<uint16_t>(std::isnan(value) ? half_nan : number);
}

}  // namespace kp::engine
