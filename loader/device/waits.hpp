#pragma once

#include <boost/noncopyable.hpp>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <utility>

#include "device/thread_state.hpp"

/// How a call waits, and how it is interrupted. Each call has a limit, which its thread keeps:
///   unlimited      It waits for as long as it takes.
///   a time         It then returns KP_PENDING, and is resumed or abandoned: see kp_wait_limit.
///   no_blocking    It returns KP_WOULD_BLOCK, with nothing done, before anything that may be slow.
namespace kp::waits {

using Duration = std::chrono::milliseconds;
inline constexpr Duration unlimited{0};
inline constexpr Duration no_blocking{-1};

/// These leave a call that ends with KP_PENDING, and with KP_WOULD_BLOCK.
struct Pending : std::exception {};
struct WouldBlock : std::exception {};

/// Gives the thread's call a limit while it exists.
class Limit : boost::noncopyable {
 public:
  /// The one that kp_wait_limit has set for this call, if any.
  Limit() : Limit(std::exchange(own_thread().next_limit, unlimited)) {}
  explicit Limit(Duration most) : outer_(std::exchange(own_thread().limit, most)) {}
  ~Limit() { own_thread().limit = outer_; }

 private:
  Duration outer_;
};

/// Whether the limit is a time; and whether it is no_blocking.
inline bool are_limited() { return own_thread().limit > unlimited; }
inline bool are_forbidden() { return own_thread().limit == no_blocking; }

/// Comes before whatever may take long on the way of a launch. Throws WouldBlock, or else ends the
/// thread's Borrowing, which would hold up reloads and releases.
void before_blocking();

/// Waits for at most so long, and says whether the wait is over. Destroying it gives up.
using Wait = std::function<bool(Duration)>;

/// Waits until the wait is over, and then runs `finish`. If time runs out it throws Pending, and
/// resume() goes on: `finish` ends the call, or with none, the call must have done nothing yet, and
/// is repeated.
void wait(Wait wait, std::function<void()> finish = {});

/// The Wait for something that can only be asked.
Wait polling(std::function<bool()> done);

/// Where Pending has been caught: has the call do `more` when it ends. False, with nothing changed,
/// if it is to be repeated instead.
bool then(std::function<void()> more);

/// Behind kp_wait_limit, kp_wait_resume and kp_wait_abandon. resume() says whether the call has
/// ended, or else is to be repeated, and throws Pending or the call's error.
inline uint64_t set_next_limit(Duration most) {
  own_thread().next_limit = most;
  return own_thread().pending_calls;
}
bool resume();
void abandon(uint64_t mark);

}  // namespace kp::waits
