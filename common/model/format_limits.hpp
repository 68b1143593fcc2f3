#pragma once

#include "support/error.hpp"

/// The most that a library may describe. docs/plugins.md lists them.
namespace kp::limits {

inline constexpr size_t kernels = 65536;
inline constexpr size_t parameters = 4096;
inline constexpr size_t parameter_bytes = 32764;  // CUDA's limit for all of a kernel's together
inline constexpr size_t nesting = 64;
/// Of one type: its fields and enumerators, and theirs in turn.
inline constexpr size_t parts = 65536;
inline constexpr size_t name_length = 65536;

/// Each fails with a LibraryError for a count that is past its limit.
inline void require(size_t count, size_t most, const char* what) {
  if (count > most) fail(KP_LIBRARY_ERROR, "it has more than {} {}, Kernport's limit", most, what);
}
inline void require_parameters(size_t count) { require(count, parameters, "parameters"); }
inline void require_nesting(size_t depth) { require(depth, nesting, "levels of types in types"); }
inline void require_parts(size_t count) { require(count, parts, "parts in one type"); }

}  // namespace kp::limits
