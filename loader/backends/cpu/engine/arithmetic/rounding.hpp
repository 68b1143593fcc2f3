#pragma once

#include <cfenv>

#include "backends/cpu/engine/arithmetic/floats.hpp"
#include "backends/cpu/engine/arithmetic/operands.hpp"

/// The ways in which a float is rounded.
namespace kp::engine::arithmetic {

enum class Rounding : uint8_t { nearest, zero, down, up };

inline std::optional<Rounding> take_rounding(Form& form) {
  const auto index = form.take_one_of({"rn", "rz", "rm", "rp"});
  return index ? std::optional(static_cast<Rounding>(*index)) : std::nullopt;
}

/// Calls a function in one of the processor's rounding modes. The pointer is volatile so that the
/// compiler cannot move the function's arithmetic out of that mode.
template <class Result, class... Inputs>
[[gnu::noinline]] Result call_in_mode(int mode, Result (*function)(Inputs...),
                                      std::type_identity_t<Inputs>... inputs) {
  struct Restore {
    ~Restore() { std::fesetround(FE_TONEAREST); }
  } const restore;
  Result (*const volatile hidden)(Inputs...) = function;
  std::fesetround(mode);
  return hidden(inputs...);
}

template <const Elementwise& Operation, int Mode>
struct InMode {
  static uint64_t one(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return call_in_mode(Mode, Operation.one, a, b, c, d);
  }
  static void many(const LaneArrays& arrays) { call_in_mode(Mode, Operation.many, arrays); }

  static constexpr Elementwise operation = [] {
    Elementwise changed = Operation;
    changed.one = one;
    changed.many = many;
    return changed;
  }();
};

/// For an operation that rounds only once.
template <const Elementwise& Operation>
const Elementwise& rounded(Rounding rounding) {
  switch (rounding) {
    case Rounding::zero: return InMode<Operation, FE_TOWARDZERO>::operation;
    case Rounding::down: return InMode<Operation, FE_DOWNWARD>::operation;
    case Rounding::up: return InMode<Operation, FE_UPWARD>::operation;
    default: return Operation;
  }
}

/// `.ftz` also flushes a result that reaches the least normal number only through the coarser
/// rounding of subnormal ones. `doubled`, of the same operation, is rounded finely and shows that.
inline float flushed_result(float result, float doubled) {
  const float least_kept = std::abs(doubled) < 0x1p-125F ? 0x1.000002p-126F : 0x1p-126F;
  return std::abs(result) < least_kept ? std::copysign(0.0F, result) : result;
}

/// Of the two floats around an inexact number, the one whose last bit is set. That can be rounded
/// again to a smaller type, with the same result as if the number had been.
inline float rounded_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const double error = std::abs(static_cast<double>(nearest)) - std::abs(value);
  const uint32_t toward_zero = bits_of(nearest) - (error > 0 ? 1 : 0);
  return float_of(toward_zero | (std::abs(error) > 0 ? 1 : 0));
}

}  // namespace kp::engine::arithmetic
