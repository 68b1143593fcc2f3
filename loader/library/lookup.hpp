#pragma once

#include <string_view>

#include "library/library.hpp"

namespace kp {

/// The index of the kernel that a C++ name stands for. Parameter types in brackets choose among
/// overloads. Fails with a NotFoundError that lists the near names.
size_t find_kernel(const Library& library, std::string_view name);

}  // namespace kp
