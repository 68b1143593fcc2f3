#pragma once

#include "backends/cpu/engine/arithmetic/floats.hpp"
#include "backends/cpu/engine/elementwise.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/// Loops that x86 has a quicker way to do than compilers find. Each gives its function's bits.
namespace kp::engine::arithmetic {

#ifdef __x86_64__
namespace x86 {

/// The processor's own flushing is exactly a GPU's, in arithmetic that rounds.
template <auto Function>
void flushing(const LaneArrays& arrays) {
  constexpr uint32_t inputs_and_results = 0x8040;
  void (*const volatile hidden)(const LaneArrays&) = vectorised<Function>.many;
  const uint32_t before = _mm_getcsr();
  _mm_setcsr(before | inputs_and_results);
  hidden(arrays);
  _mm_setcsr(before);
}

/// Eight lanes of an operand.
struct Eight {
  [[nodiscard]] const __m256i* in(size_t index) const {
    return static_cast<const __m256i*>(arrays.in[index]) + 4 * (warp & arrays.varies[index]) + part;
  }
  [[nodiscard]] __m256i* out() const { return static_cast<__m256i*>(arrays.out) + 4 * warp + part; }

  const LaneArrays& arrays;
  size_t warp;
  size_t part;
};

template <void (*Step)(const Eight&)>
KP_SIMD void in_eights(const LaneArrays& given) {
  const LaneArrays arrays = given;
  for (uint32_t left = arrays.warps; left != 0; left &= left - 1) {
    const auto warp = static_cast<size_t>(std::countr_zero(left));
#pragma GCC unroll 4
    for (size_t part = 0; part < 4; ++part) Step({arrays, warp, part});
  }
}

KP_SIMD inline __m256 canonical(__m256 floats) {
  return _mm256_blendv_ps(floats, _mm256_set1_ps(float_of(float_nan)),
                          _mm256_cmp_ps(floats, floats, _CMP_UNORD_Q));
}

template <bool Upper>
KP_SIMD inline void widen_halves(const Eight& eight) {
  const __m256i words = _mm256_loadu_si256(eight.in(0));
  const __m256i alone =
      Upper ? _mm256_srli_epi32(words, 16) : _mm256_and_si256(words, _mm256_set1_epi32(0xffff));
  const __m128i halves =
      _mm_packus_epi32(_mm256_castsi256_si128(alone), _mm256_extracti128_si256(alone, 1));
  _mm256_storeu_si256(eight.out(), _mm256_castps_si256(canonical(_mm256_cvtph_ps(halves))));
}

template <bool Two>
KP_SIMD inline void round_to_halves(const Eight& eight) {
  __m256i pair = _mm256_setzero_si256();
  for (size_t index = Two ? 2 : 1; index > 0; --index) {
    const __m256 floats = canonical(_mm256_castsi256_ps(_mm256_loadu_si256(eight.in(index - 1))));
    const __m128i halves = _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT);
    pair = _mm256_or_si256(_mm256_slli_epi32(pair, 16), _mm256_cvtepu16_epi32(halves));
  }
  _mm256_storeu_si256(eight.out(), pair);
}

}  // namespace x86

/// `Flushing` is `Plain` with `.ftz`.
template <auto Flushing, auto Plain>
constexpr Elementwise flushing_form = lanes::Of<Flushing>::with(x86::flushing<Plain>);
/// `Function` makes a float of the lower or upper half of a word.
template <auto Function, bool Upper>
constexpr Elementwise from_half =
    lanes::Of<Function>::with(x86::in_eights<x86::widen_halves<Upper>>);
/// `Function` rounds one or two floats to the nearest halves.
template <auto Function, bool Two>
constexpr Elementwise to_halves =
    lanes::Of<Function>::with(x86::in_eights<x86::round_to_halves<Two>>);
#else
template <auto Flushing, auto Plain>
constexpr Elementwise flushing_form = vectorised<Flushing>;
template <auto Function, bool Upper>
constexpr Elementwise from_half = vectorised<Function>;
template <auto Function, bool Two>
constexpr Elementwise to_halves = vectorised<Function>;
#endif

}  // namespace kp::engine::arithmetic
