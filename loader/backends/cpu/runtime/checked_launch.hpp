#pragma once

#include "backends/cpu/runtime/code.hpp"
#include "checking/call_stack.hpp"

/// Checking the kernels that host code launches: those of a checked host function's call, and all
/// those of a program that was built for it.
namespace kp::runtime {

/// For the current thread's work; none if it is not checked.
checking::Checks current_checks();

/// Where a checked program is now; else empty. May let go of the lock.
checking::CallStack stack_of_launch();

/// Runs it with the current checks, of which there must be some, and passes its findings on. Lets
/// go of the lock.
std::optional<engine::Fault> run_checked(engine::Launch launch, const Function& function,
                                         const checking::CallStack& stack);

}  // namespace kp::runtime
