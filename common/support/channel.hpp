#pragma once

#include <chrono>
#include <optional>

#include "support/file.hpp"

namespace kp {

/// One end of a pair of sockets, which carry whole messages between processes.
struct Channel {
  static std::pair<Channel, Channel> pair();

  /// If the other end has gone, the next receive() tells.
  void send(std::string_view message) const;
  /// Waits for one. None if the other end has gone.
  [[nodiscard]] std::optional<std::string> receive() const;
  /// Whether receive() has something to tell within that time.
  [[nodiscard]] bool is_ready(std::chrono::milliseconds within = {}) const;
  /// Tells the other end that this one has gone, even if forks have copies of it.
  void hang_up() const;

  File socket;
};

}  // namespace kp
