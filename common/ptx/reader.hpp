#pragma once

#include "ptx/syntax.hpp"

/// The one reader of PTX, for signatures and for the CPU device. Text that is not PTX, is cut short
/// or is past ptx/limits.hpp fails with a LibraryError that names the line.
namespace kp::ptx {

/// Reads the declarations, and only finds the end of each body.
Module read_module(std::string_view text);

/// Reads a body. It knows no instruction by name.
Body read_body(const Function& function);

}  // namespace kp::ptx
