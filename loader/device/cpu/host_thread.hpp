#pragma once

#include <functional>

namespace kp {

/// For a call with a limit: runs a host function on a thread that serves the caller's alone, and
/// then `finish` on the caller's. Abandoning the call ends the function's kernels, and waits for it
/// to return.
void call_interruptibly(std::function<void()> function, std::function<void()> finish);

}  // namespace kp
