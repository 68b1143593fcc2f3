#pragma once

#include "checking/call_stack.hpp"

/// A program under `kernport run --check`. Each finding goes to stderr when it is first made, and
/// the total at the end, where an exit status of 0 becomes 1 if there was any.
namespace kp::runtime {

/// Reads KERNPORT_CHECK. If that is wrong, it says so and ends the program.
void start_checked_program();

/// None in any other process.
checking::Checks program_checks();
const checking::Sources& program_sources();

/// Takes the results of a launch. May let go of the lock.
void report_in_program(const engine::Checking& checked, const checking::CallStack& stack);

}  // namespace kp::runtime
