#pragma once

#include "backends/cpu/engine/arithmetic/rounding.hpp"

/// Halves and bfloat16 are computed as floats. These steps lead there and back.
namespace kp::engine::arithmetic {

/// What is done to a result after the operation itself.
struct Finish {
  bool flushes = false;    ///< `.ftz`
  bool saturates = false;  ///< `.sat`
  bool rectifies = false;  ///< `.relu`
  bool is_finite = false;  ///< `.satfinite`
  Rounding rounding = Rounding::nearest;
};

/// The float that a value's lower or upper 16 bits stand for.
Value unpacked(Builder& builder, Value value, Type type, bool upper, bool flushes);
/// Rounds a float into the lower 16 bits, and any second one into the upper.
void pack(Builder& builder, Value out, Type type, const Finish& finish, Value lower,
          std::optional<Value> upper = std::nullopt);

/// `.sat` of a float or a double: within [0, 1], and 0 for a NaN.
const Elementwise& saturation(Type type);

}  // namespace kp::engine::arithmetic
