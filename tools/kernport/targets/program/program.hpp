#pragma once

#include "targets/build.hpp"

namespace kp {

/// Makes an executable for the recipe's one target, and writes the compilers' warnings to stderr.
/// Fails with a CompileError that holds the compiler's message.
BuiltLibrary build_program(const Recipe& asked);

}  // namespace kp
