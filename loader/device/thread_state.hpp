#pragma once

#include <chrono>
#include <cstdint>

namespace kp {

struct Borrower;

/// What a launch needs of its thread. It is in one place, since in a shared library each
/// thread-local variable takes a call to find.
struct ThreadState {
  std::chrono::milliseconds limit;       ///< of this call: see waits.hpp
  std::chrono::milliseconds next_limit;  ///< of the next one
  uint64_t pending_calls;
  Borrower* borrower;        ///< null until it has borrowed
  uint64_t selected_stream;  ///< the handle, or 0
  /// The GPU's Context that was its current one at its last call, as it most likely still is.
  const void* context;
};

/// As for errno, the compiler may use one answer throughout a function.
[[gnu::const]] ThreadState& own_thread() noexcept;

}  // namespace kp
