#pragma once

#include <kernport/kernport.h>
#include <kernport/kernport_module.h>

#include <atomic>
#include <string>

#include "support/likely.hpp"

namespace kp {

/// The part of the table that every device has.
kp_host common_host();

/// Keeps a failure until the stub that this thread is in has returned. The first one counts.
void record_stub_failure(kp_status status, const std::string& message);

/// How many are recorded, of all threads, since that is quicker to read than the thread's own.
[[gnu::visibility("hidden")]] inline std::atomic<int> stub_failures{0};
void report_stub(const kp_launch& launch, int32_t status);

/// After a stub: throws the failure that was recorded, or else the one for its status.
inline void check_stub(const kp_launch& launch, int32_t status) {
  if (rarely(status != 0) || rarely(stub_failures.load(std::memory_order_relaxed) > 0))
    report_stub(launch, status);
}

}  // namespace kp
