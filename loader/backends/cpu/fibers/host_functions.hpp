#pragma once

#include <kernport/kernport_module.h>

/// This folder runs kernels that are the processor's own code: those of version 1 CPU builds, and
/// of hand-written CPU stubs. Each thread that pauses gets a fiber.
namespace kp {

/// Fills in launch_cpu, and the functions that pause a thread.
void provide_fibers(kp_host& host);

}  // namespace kp
