#pragma once

#include <kernport/kernport.h>

#include "device/waits.hpp"

/// How an exception becomes a C function's status.
namespace kp {

/// Stores the message of the exception in flight for last_error, and gives its status.
kp_status report_exception() noexcept;

/// As kp_last_error and kp_last_check.
const char* last_error();
const char* last_check();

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

/// The same for one that must not block. Its body may return false in place of WouldBlock.
template <class Body>
kp_status trying(Body body) noexcept {
  bool done = true;
  const kp_status status = guarded([&] {
    const waits::Limit limit(waits::no_blocking);
    done = body();
  });
  return done ? status : KP_WOULD_BLOCK;
}

}  // namespace kp
