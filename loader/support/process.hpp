#pragma once

#include <string>
#include <vector>

namespace kp {

using Strings = std::vector<std::string>;

struct ProcessResult {
  /// The exit status; negative if a signal ended it, or if the host program took the status.
  int status = -1;
  std::string output;
  std::string errors;
};

/// Runs a program, found on PATH, to its end. No shell sees the arguments.
ProcessResult run_process(const Strings& command);

}  // namespace kp
