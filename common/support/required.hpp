#pragma once

#include <span>

#include "support/error.hpp"

namespace kp {

/// Each fails with an ArgumentError for a null pointer from the caller.
template <class T>
T* required(T* pointer, const char* name) {
  if (!pointer) fail(KP_ARGUMENT_ERROR, "`{}` is a null pointer", name);
  return pointer;
}

template <class T>
std::span<T> required(T* items, uint64_t count, const char* name) {
  return {count > 0 ? required(items, name) : items, count};
}

}  // namespace kp
