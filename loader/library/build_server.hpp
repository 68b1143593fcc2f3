#pragma once

#include <memory>

#include "support/channel.hpp"
#include "support/process.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// `kernport serve`, which builds inline source with NVRTC, and has that open before it is asked.
/// It is no child of the caller's. It ends with this, or when it has been idle for ten minutes.
///
/// A request is the words of `kernport cache build`, each ended by a null, a further null, and the
/// source. The answer is the library's path, or empty for whatever NVRTC has not built.
class BuildServer : boost::noncopyable {
 public:
  /// Sends the request. Null where the plain command is to run instead.
  static std::unique_ptr<BuildServer> ask(const fs::path& command, const Strings& words,
                                          const std::string& source);
  /// Returns the answer, and keeps the server for the next request.
  static std::string finish(std::unique_ptr<BuildServer> server);
  ~BuildServer();

  [[nodiscard]] bool has_answered() const { return channel_.is_ready(); }

 private:
  using Turn = std::unique_lock<UnguardedLock>;

  BuildServer(const fs::path& command, std::pair<Channel, Channel> ends, Turn turn);
  /// Whether the program has left it open. One that closes all descriptors may reuse its number.
  [[nodiscard]] bool has_socket() const;

  Turn turn_;  ///< a process has one server, so builds beside its own take the plain command
  Channel channel_;
  ino_t socket_;
  pid_t caller_;
  Strings inherited_;
};

}  // namespace kp
