#pragma once

#include "support/process.hpp"

namespace kp {

/// Runs the `kernport` command that is installed beside the loader, and returns what it prints,
/// less the last newline. Its failure becomes this call's. A call with a limit may be left pending.
/// `label` names what is being built, for the notice of a long wait.
std::string run_command(Strings words, const std::string& input, const std::string& label);

}  // namespace kp
