#pragma once

#include <string>

namespace kp {

/// Fails with a LibraryError unless `bytes` are a whole shared library for this machine that
/// exports kernport_module. dlopen answers a truncated file with SIGBUS, and runs a foreign one's
/// constructors.
void check_kernel_library(std::string& bytes);

}  // namespace kp
