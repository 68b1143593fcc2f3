#pragma once

#include "checking/report.hpp"

namespace kp::checking {

/// The return addresses of a thread's calls in the program's own file, innermost first, as its
/// debug information numbers them.
using CallStack = std::vector<uintptr_t>;

/// Takes the dynamic linker's lock.
CallStack this_call_stack();

/// The innermost line of the user's in a stack, which binutils' addr2line looks up. Empty if there
/// is none, or no such program.
LaunchSite site_of(const CallStack& stack);

}  // namespace kp::checking
