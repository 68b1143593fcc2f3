#pragma once

#include <functional>

namespace kp {

/// Runs a function that may launch kernels, and then `finish`. In a call with a
/// limit, the function has a thread that serves the caller's alone: abandoning the call ends the
/// function's kernels, and waits for it to return.
void call_interruptibly(std::function<void()> function, std::function<void()> finish);

}  // namespace kp
