#pragma once

#include "support/process.hpp"

/// Recipe::macros, for a compiler. Most go in directives after CUDA's headers and Kernport's, which
/// a name such as N or size would break. Those that the system's headers must see go in flags.
namespace kp {

Strings macro_flags(const Strings& macros);
std::string macro_directives(const Strings& macros);

}  // namespace kp
