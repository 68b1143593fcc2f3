#pragma once

#include <array>
#include <limits>
#include <numbers>

#include "backends/cpu/engine/arithmetic/floats.hpp"

/// The `.approx` functions, as Taylor series that vectorise and give the same bits everywhere.
/// Each is at least as close to the true value as PTX promises.
namespace kp::engine::approximate {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The first term, and then each from the one before it and its index.
template <size_t Count, class Next>
constexpr std::array<float, Count> series(double term, Next next) {
  std::array<float, Count> terms{};
  for (size_t index = 0; index < Count; ++index) {
    terms[index] = static_cast<float>(term);
    term = next(term, static_cast<double>(index + 1));
  }
  return terms;
}

template <size_t Count>
float polynomial(float x, const std::array<float, Count>& terms) {
  float sum = terms.back();
#pragma GCC unroll 8
  for (size_t index = Count - 1; index > 0; --index) sum = std::fma(sum, x, terms[index - 1]);
  return sum;
}

inline float power_of_two(int32_t exponent) {
  return float_of(static_cast<uint32_t>(exponent + 127) << 23);
}

inline float exp2(float x) {
  static constexpr auto terms =
      series<8>(1, [](double term, double n) { return term * std::numbers::ln2 / n; });
  const float above = x > -160 ? x : -160;
  const float within = above < 160 ? above : 160;
  const float whole = std::nearbyint(within);
  const auto exponent = static_cast<int32_t>(whole);
  const float result = polynomial(within - whole, terms) * power_of_two(exponent >> 1) *
                       power_of_two(exponent - (exponent >> 1));
  return std::isnan(x) ? x : result;
}

inline float log2(float x) {
  // Of 2 atanh(s) / ln 2, which is the logarithm of (1 + s) / (1 - s).
  static constexpr auto terms = series<5>(2 / std::numbers::ln2, [](double term, double n) {
    return term * (2 * n - 1) / (2 * n + 1);
  });
  const bool is_subnormal = x < 0x1p-126F;
  const uint32_t bits = bits_of(is_subnormal ? x * 0x1p24F : x);
  const int32_t exponent =
      static_cast<int32_t>(bits - bits_of(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const float near_one = float_of(bits - (static_cast<uint32_t>(exponent) << 23));
  const float s = (near_one - 1) / (near_one + 1);
  const float whole = static_cast<float>(exponent) - (is_subnormal ? 24.0F : 0.0F);
  const float finite = std::fma(s, polynomial(s * s, terms), whole);
  const float positive = x < infinity ? finite : x;
  const float other = x == 0 ? -infinity : float_of(float_nan);
  return x > 0 ? positive : other;
}

/// The angle in turns, from -1/2 to 1/2. As on a GPU, its product is first cut to a float.
inline float turns_of(float radians) {
  constexpr auto factor = static_cast<float>(std::numbers::inv_pi / 2);
  const float nearest = radians * factor;
  const bool is_beyond = std::fma(std::abs(radians), factor, -std::abs(nearest)) < 0;
  const float turns = float_of(bits_of(nearest) - (is_beyond ? 1 : 0));
  return turns - std::nearbyint(turns);
}

/// For at most a quarter of a turn.
inline float sine_of_turns(float turns) {
  constexpr double turn = 2 * std::numbers::pi;
  static constexpr auto terms = series<7>(
      turn, [](double term, double n) { return -term * turn * turn / (2 * n * (2 * n + 1)); });
  return turns * polynomial(turns * turns, terms);
}

inline float sin(float x) {
  const float turns = turns_of(x);
  const float mirrored = std::copysign(0.5F, turns) - turns;
  const float result = sine_of_turns(std::abs(turns) > 0.25F ? mirrored : turns);
  return x == 0 ? x : result;
}

inline float cos(float x) { return sine_of_turns(0.25F - std::abs(turns_of(x))); }

inline float tanh(float x) {
  static constexpr std::array<float, 4> terms{1, -1.0F / 3, 2.0F / 15, -17.0F / 315};
  const float size = std::abs(x);
  const float small = size * polynomial(size * size, terms);
  const float large = 1 - 2 / (exp2(size * (2 * std::numbers::log2e_v<float>)) + 1);
  return std::copysign(size < 0.25F ? small : large, x);
}

}  // namespace kp::engine::approximate
