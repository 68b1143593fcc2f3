#pragma once

#include <driver_types.h>
#include <kernport/kernport.h>

#include <string>

#include "backends/cpu/engine/launch.hpp"
#include "device/check_scope.hpp"

/// Where failures go: to the host function's call that the thread works for, or else to stderr.
namespace kp::runtime {

/// Returns `error`.
cudaError_t set_last_error(cudaError_t error);

/// Explains what an error code cannot.
void report_failure(kp_status status, const std::string& message);

/// Reports it, and makes it the sticky error. A program that never sees that cannot exit with 0.
void report_fault(const engine::Fault& fault);

/// What most functions return once a kernel has faulted; else cudaSuccess.
cudaError_t sticky_error();
void clear_sticky_error();

bool is_in_host_call();
/// Of the call that this thread works for: null unless it is checked, and empty if there is none.
const CheckedCall* checked_call();
std::string host_function_name();

/// As in engine::Launch, for the current thread's work.
bool reaches_host_memory();

}  // namespace kp::runtime
