#pragma once

#include "backends/cpu/engine/launch.hpp"

namespace kp {

/// Runs a launch once no other is running. On a thread that is in a stub, it also takes the cores'
/// turn, and ends when the call is abandoned. A fault's text is the whole message: "NAME faulted on
/// the CPU in block ...".
std::optional<engine::Fault> run_on_cpu(engine::Launch launch);

/// Returns once the kernel that is now running has ended, so that memory may be freed.
void wait_for_running_kernel();

/// How many stubs this thread is in.
inline thread_local int stubs_entered = 0;

}  // namespace kp
