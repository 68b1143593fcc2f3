#pragma once

#include <sys/types.h>

#include <boost/noncopyable.hpp>
#include <optional>
#include <string>
#include <vector>

#include "support/file.hpp"

namespace kp {

using Strings = std::vector<std::string>;

inline Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct ProcessResult {
  /// The exit status; negative if a signal ended it, or if the host program took the status.
  int status = -1;
  std::string output;
  std::string errors;
};

/// A running program, found on PATH. No shell sees the arguments.
class Process : boost::noncopyable {
 public:
  /// With `own_group`, destroying this stops the program and all that it has started.
  Process(const Strings& command, bool own_group, std::string_view input = {});
  Process(const Strings& command, bool own_group, const File& input);
  ~Process();

  bool ended() { return reap(false); }
  /// Waits for its end.
  ProcessResult result();

 private:
  bool reap(bool wait);

  File output_ = File::in_memory("output");
  File errors_ = File::in_memory("errors");
  pid_t child_ = 0;
  bool own_group_;
  std::optional<int> status_;
};

inline ProcessResult run_process(const Strings& command) {
  return Process(command, false).result();
}

}  // namespace kp
