#pragma once

#include <span>
#include <string>

#include "device/releases.hpp"
#include "device/waits.hpp"
#include "support/error.hpp"
#include "support/required.hpp"
#include "support/versioned_struct.hpp"

namespace kp {

/// Stores the message of the exception in flight for kp_last_error, and gives its status.
kp_status report_exception() noexcept;

/// Runs the body of a C function. No exception gets past it.
template <class Body>
kp_status guarded(Body body) noexcept {
  try {
    body();
    return KP_OK;
  } catch (...) {
    return report_exception();
  }
}

/// The same for a function that is marked [waits].
template <class Body>
kp_status waiting(Body body) noexcept {
  const waits::Limit limit;
  return guarded(body);
}

/// The same for a function after which releases may have come due.
template <class Body>
kp_status settling(Body body) noexcept {
  const kp_status status = waiting(body);
  releases::run_due();
  return status;
}

/// The body of the functions that end a handle.
kp_status release_handle(HandleKind kind, uint64_t handle) noexcept;

/// Hands text to the caller, as kernport.h promises.
void return_text(const char** out, std::string text);

inline kp_launch_options read_options(const void* given) {
  return read_struct<kp_launch_options>(given, "kp_launch_options");
}

}  // namespace kp
