#pragma once

#include <functional>

#include "device/queue.hpp"

namespace kp {

/// What the CPU device does for a stub.
const kp_host& cpu_host();

/// Makes the call of a stub, and throws its failure. With `enqueue`, its kernel is handed to that,
/// and has not run on return.
using Enqueue = std::function<void(std::function<void()> work)>;
void call_on_cpu(kp_launch& launch, const StubCall& call, const Enqueue* enqueue = nullptr);

}  // namespace kp
