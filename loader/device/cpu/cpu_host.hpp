#pragma once

#include "device/queue.hpp"

namespace kp {

/// What the CPU device does for a stub.
const kp_host& cpu_host();

/// Makes the call of a stub, and gives its status.
int32_t call_on_cpu(const kp_launch& launch, const StubCall& call);

/// Whether this thread is in such a call.
bool is_in_cpu_stub();

}  // namespace kp
