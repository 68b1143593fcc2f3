#pragma once

#include <boost/noncopyable.hpp>
#include <functional>
#include <string>

#include "support/file.hpp"

namespace kp {

/// Does work in a child process meanwhile.
class ForkedTask : boost::noncopyable {
 public:
  /// `work` returns no bytes for a failure.
  explicit ForkedTask(const std::function<std::string()>& work);
  ~ForkedTask();

  /// Waits for the bytes, and not for the child's exit, which takes several milliseconds more.
  [[nodiscard]] std::string get() const;
  /// Waits for the exit of all children.
  static void reap();

 private:
  File answer_ = File::in_memory("answer");
  int done_ = -1;  ///< a pipe, which gets a byte once the answer is whole
};

}  // namespace kp
