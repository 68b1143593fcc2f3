#pragma once

#include <sys/types.h>

#include <boost/noncopyable.hpp>
#include <functional>
#include <string>

#include "support/channel.hpp"

namespace kp {

/// Does work in a child process meanwhile. The child ends with this, or with its parent.
class ForkedTask : boost::noncopyable {
 public:
  /// Waits for what the task is given.
  using Receive = std::function<std::string()>;

  /// `work` starts at once, and returns no bytes for a failure.
  explicit ForkedTask(const std::function<std::string(const Receive&)>& work)
      : ForkedTask(work, Channel::pair()) {}
  ~ForkedTask();

  void give(std::string_view input) const { channel_.send(input); }
  /// Waits for the bytes, and not for the child's exit, which takes several milliseconds more.
  [[nodiscard]] std::string get() const { return channel_.receive().value_or(""); }
  /// It can be read once get() would not wait.
  [[nodiscard]] int descriptor() const { return channel_.socket.descriptor(); }
  /// Waits for the exit of all children.
  static void reap();

 private:
  ForkedTask(const std::function<std::string(const Receive&)>& work,
             std::pair<Channel, Channel> ends);

  Channel channel_;
  pid_t child_;
};

}  // namespace kp
