#pragma once

#include <kernport/kernport.h>
#include <kernport/kernport_module.h>

#include <string>

namespace kp {

/// The part of the table that every device has.
kp_host common_host();

/// Keeps a failure until the stub that this thread is in has returned. The first one counts.
void record_stub_failure(kp_status status, const std::string& message);

/// After a stub: throws the failure that was recorded, or else the one for its status.
void check_stub(const kp_launch& launch, int32_t status);

}  // namespace kp
