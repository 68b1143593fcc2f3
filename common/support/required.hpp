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

/// Fails with an ArgumentError if `flags` has any that is not `known` for `what`.
inline void require_flags(uint64_t flags, uint64_t known, const char* what) {
  if ((flags & ~known) != 0) fail(KP_ARGUMENT_ERROR, "unknown flags {:#x} for {}", flags, what);
}

}  // namespace kp
