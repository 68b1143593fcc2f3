#pragma once

#include "support/likely.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// Held from the ordering of a piece of work until it is in the log.
///
/// A copy holds it alone. So does a launch, because that is the cheapest, until launches have had
/// to wait for it; from then on they share it, and take `log` to read or write the log.
class UseLock {
 public:
  bool try_lock() {
    uint32_t idle = 0;
    return usually(!crowded.load(std::memory_order_relaxed)) &&
           usually(state_.load(std::memory_order_relaxed) == idle) &&
           usually(state_.compare_exchange_strong(idle, alone, std::memory_order_acquire));
  }
  void lock() {
    spin_until([this] { return (state_.fetch_or(alone) & alone) == 0; });
    spin_until([this] { return state_ == alone; });
  }
  void unlock() { state_.store(0, std::memory_order_release); }

  bool try_lock_shared() {
    for (uint32_t seen = state_; (seen & alone) == 0;) {
      if (state_.compare_exchange_weak(seen, seen + sharer)) return true;
    }
    return false;
  }
  void unlock_shared() { state_ -= sharer; }

  std::atomic<bool> crowded{false};
  UnguardedLock log;

 private:
  static constexpr uint32_t alone = 1;
  static constexpr uint32_t sharer = 2;

  std::atomic<uint32_t> state_{0};
};

}  // namespace kp
