#pragma once

#include <span>
#include <string>

#include "device/releases.hpp"
#include "device/statuses.hpp"
#include "support/error.hpp"
#include "support/required.hpp"
#include "support/versioned_struct.hpp"

namespace kp {

/// As `waiting`, for a function after which releases may have come due.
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

}  // namespace kp
