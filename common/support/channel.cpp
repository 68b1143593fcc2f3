#include "support/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "support/error.hpp"

namespace kp {
namespace {

/// Repeats `move`, which takes the offset, until all the bytes have gone through.
template <class Move>
bool move_all(size_t size, Move move) {
  for (size_t at = 0; at < size;) {
    const auto moved = TEMP_FAILURE_RETRY(move(at));
    if (moved <= 0) return false;
    at += static_cast<size_t>(moved);
  }
  return true;
}

}  // namespace

std::pair<Channel, Channel> Channel::pair() {
  constexpr const char* failure = "cannot create a socket";
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_errno(KP_SYSTEM_ERROR, failure);
  const File first(ends[0]);
  const File second(ends[1]);
  return {Channel{first.copy_past_streams(failure)}, Channel{second.copy_past_streams(failure)}};
}

void Channel::send(std::string_view message) const {
  const size_t size = message.size();
  std::string bytes(reinterpret_cast<const char*>(&size), sizeof size);
  bytes += message;
  move_all(bytes.size(), [&](size_t at) {
    return ::send(socket.descriptor(), &bytes[at], bytes.size() - at, MSG_NOSIGNAL);
  });
}

std::optional<std::string> Channel::receive() const {
  const auto fill = [&](char* bytes, size_t size) {
    return move_all(size,
                    [&](size_t at) { return read(socket.descriptor(), bytes + at, size - at); });
  };
  size_t size = 0;
  if (!fill(reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  return fill(message.data(), size) ? std::optional(std::move(message)) : std::nullopt;
}

bool Channel::is_ready(std::chrono::milliseconds within) const {
  pollfd watched{socket.descriptor(), POLLIN};
  return TEMP_FAILURE_RETRY(poll(&watched, 1, static_cast<int>(within.count()))) > 0;
}

void Channel::hang_up() const { shutdown(socket.descriptor(), SHUT_RDWR); }

}  // namespace kp
