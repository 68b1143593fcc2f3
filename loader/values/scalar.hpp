#pragma once

#include <cstddef>
#include <cstring>
#include <string>

#include "model/type.hpp"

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

/// The value of a bool or a number in memory.
kp_value load_scalar(const Type& type, const std::byte* in);

/// What store_scalar accepts, such as "an integer from 0 to 255 (uint8)".
std::string describe_scalar(const Type& type);

/// Such as "an int32".
std::string with_article(const std::string& dtype);

/// What a caller gave, such as "2.5" or "a float64 buffer".
std::string describe_value(const kp_value& value);

}  // namespace kp
