#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "backends/cpu/engine/simd.hpp"

/// An operation on each thread's own values, made from a plain function of up to four numbers.
///
/// The function also runs on whatever idle threads hold, so it must be defined for all bits. Its
/// types say how it reads registers: `bool` is a predicate, and a small integer the low bits.
namespace kp::engine {

constexpr uint32_t warp_size = 32;
/// Lanes are loaded and stored in groups of so many, where their addresses allow it.
constexpr uint32_t group_size = 8;

/// What a register holds for each thread: 1 bit, 32 or 64.
enum class Width : uint8_t { predicate, narrow, wide };

/// The operands of some warps. A warp has 32 words of its width, or one word of predicate bits.
struct LaneArrays {
  void* out;
  std::array<const void*, 4> in;
  std::array<uint32_t, 4> varies;  ///< all ones; or 0 if the first warp's values stand for all
  uint32_t warps;                  ///< a bit for each
};

/// The operands of `a * b + c`, whose factors are read from memory, for each group of 8 lanes.
struct ProductArrays {
  /// A group's is at `start + shifts[warp] + scale * indices[its first lane]`.
  struct Factor {
    uint64_t start;
    const uint64_t* shifts;
    int64_t scale;
    const int32_t* indices;
    bool is_common;  ///< one number for the group; else eight in a row
  };

  void* out;
  std::array<Factor, 2> factors;
  const void* addend;
  uint32_t addend_varies;
  uint32_t warps;
};

struct Elementwise {
  uint64_t (*one)(uint64_t, uint64_t, uint64_t, uint64_t);
  void (*many)(const LaneArrays&);  ///< null if `one` is called for each thread
  Width result;
  bool result_is_signed;  ///< how it extends into a wider register
  uint8_t arity;
  std::array<Width, 4> inputs;
  void (*products)(const ProductArrays&) = nullptr;
};

namespace lanes {

template <class T>
constexpr Width width_of =
    std::is_same_v<T, bool> ? Width::predicate : (sizeof(T) == 8 ? Width::wide : Width::narrow);
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
[[gnu::always_inline]] inline T from_word(Word<T> word) {
  if constexpr (std::is_floating_point_v<T>) return std::bit_cast<T>(word);
  return static_cast<T>(word);
}

template <class T>
[[gnu::always_inline]] inline Word<T> to_word(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::bit_cast<Word<T>>(value);
  return static_cast<Word<T>>(value);
}

constexpr std::array<uint32_t, warp_size> bits = [] {
  std::array<uint32_t, warp_size> all{};
  for (uint32_t lane = 0; lane < warp_size; ++lane) all[lane] = 1U << lane;
  return all;
}();

/// One warp's values of one operand.
template <class T>
struct Reader {
  Reader(const void* all, size_t warp)
      : words(static_cast<const Word<T>*>(all) + warp * warp_size) {}
  T operator[](size_t lane) const { return from_word<T>(words[lane]); }
  const Word<T>* words;
};
template <>
struct Reader<bool> {
  Reader(const void* all, size_t warp) : word(static_cast<const uint32_t*>(all)[warp]) {}
  bool operator[](size_t lane) const { return (word & bits[lane]) != 0; }
  uint32_t word;
};

template <auto Function, class = decltype(+Function)>
struct Of;

template <auto Function, class Result, class... Inputs>
struct Of<Function, Result (*)(Inputs...)> {
  [[gnu::flatten]] static uint64_t one(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    const std::array<uint64_t, 4> all{a, b, c, d};
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return to_word<Result>(Function(from_word<Inputs>(static_cast<Word<Inputs>>(all[I]))...));
    }(std::index_sequence_for<Inputs...>());
  }

  static void one_warp(void* all, size_t warp, Reader<Inputs>... in) {
    if constexpr (std::is_same_v<Result, bool>) {
      uint32_t word = 0;
      for (size_t lane = 0; lane < warp_size; ++lane)
        word |= bits[lane] & (0U - static_cast<uint32_t>(Function(in[lane]...)));
      static_cast<uint32_t*>(all)[warp] = word;
    } else {
      Word<Result>* out = static_cast<Word<Result>*>(all) + warp * warp_size;
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane) out[lane] = to_word(Function(in[lane]...));
    }
  }

  KP_SIMD static void many(const LaneArrays& given) {
    const LaneArrays arrays = given;
    [&]<size_t... I>(std::index_sequence<I...>) {
      for (uint32_t left = arrays.warps; left != 0; left &= left - 1) {
        const auto warp = static_cast<uint32_t>(std::countr_zero(left));
        one_warp(arrays.out, warp, {arrays.in[I], warp & arrays.varies[I]}...);
      }
    }(std::index_sequence_for<Inputs...>());
  }

  static constexpr Elementwise with(void (*loop)(const LaneArrays&)) {
    return {one,
            loop,
            width_of<Result>,
            std::is_integral_v<Result> && std::is_signed_v<Result>,
            sizeof...(Inputs),
            {width_of<Inputs>...}};
  }
};

}  // namespace lanes

/// With a loop that the compiler vectorises, if the function has no calls and no real branches.
template <auto Function>
constexpr Elementwise vectorised = lanes::Of<Function>::with(lanes::Of<Function>::many);

/// With no loop of its own, which saves build time where an operation is rare or slow anyway.
template <auto Function>
constexpr Elementwise lane_by_lane = lanes::Of<Function>::with(nullptr);

}  // namespace kp::engine
