#pragma once

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <string>
#include <utility>

#include "model/type.hpp"
#include "support/likely.hpp"

namespace kp {

/// From any address, aligned or not.
template <class T>
T load_as(const std::byte* in) {
  T value;
  std::memcpy(static_cast<void*>(&value), in, sizeof value);
  return value;
}

/// Converts `value` to a bool or a number, at `out`. False if that would change its meaning.
bool store_scalar(const Type& type, const kp_value& value, std::byte* out);

/// The same for the commonest: an int or a float that is well in range, and a double. False for any
/// other.
inline bool store_usual_scalar(const Type& type, const kp_value& value, std::byte* out) {
  const auto store = [out](auto number) {
    std::memcpy(out, &number, sizeof number);
    return true;
  };
  if (usually(type.dtype == KP_INT32) && usually(value.tag == KP_VALUE_INTEGER))
    return std::in_range<int32_t>(value.as.integer) &&
           store(static_cast<int32_t>(value.as.integer));
  if (value.tag != KP_VALUE_REAL) return false;
  if (type.dtype == KP_FLOAT64) return store(value.as.real);
  return type.dtype == KP_FLOAT32 && std::abs(value.as.real) <= FLT_MAX &&
         store(static_cast<float>(value.as.real));
}

/// The value of a bool or a number in memory.
kp_value load_scalar(const Type& type, const std::byte* in);

/// What store_scalar accepts, such as "an integer from 0 to 255 (uint8)".
std::string describe_scalar(const Type& type);

/// Such as "an int32".
std::string with_article(const std::string& dtype);

/// What a caller gave, such as "2.5" or "a float64 buffer".
std::string describe_value(const kp_value& value);

}  // namespace kp
