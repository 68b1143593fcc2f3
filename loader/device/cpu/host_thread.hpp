#pragma once

#include <functional>

#include "device/device.hpp"

namespace kp {

/// Runs a function that may launch kernels, and then `finish`. On a CPU device, in a call with a
/// limit, the function has a thread that serves the caller's alone: abandoning the call ends the
/// function's kernels, and waits for it to return.
void call_interruptibly(const Device& device, std::function<void()> function,
                        std::function<void()> finish);

}  // namespace kp
