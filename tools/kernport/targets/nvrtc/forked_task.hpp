#pragma once

#include <boost/noncopyable.hpp>
#include <functional>
#include <string>

#include "support/file.hpp"

namespace kp {

/// Does work in a child process meanwhile.
class ForkedTask : boost::noncopyable {
 public:
  /// Waits for what the task is given. If nothing comes, the child ends there.
  using Receive = std::function<std::string()>;

  /// `work` starts at once, and returns no bytes for a failure.
  explicit ForkedTask(const std::function<std::string(const Receive&)>& work);
  ~ForkedTask();

  void give(std::string_view input) const;
  /// Waits for the bytes, and not for the child's exit, which takes several milliseconds more.
  [[nodiscard]] std::string get() const;
  /// Waits for the exit of all children.
  static void reap();

 private:
  File input_ = File::in_memory("input");
  File answer_ = File::in_memory("answer");
  int socket_ = -1;  ///< a byte goes each way, once the input or the answer is whole
};

}  // namespace kp
