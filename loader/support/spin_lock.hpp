#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "support/nap.hpp"

namespace kp {

/// A lock that is seldom waited for. It takes one atomic operation where a mutex takes two, which
/// counts on the way of a launch.
class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    for (int turn = 0; !try_lock(); turn = std::min(turn + 1, 1000)) {
      turn < 1000 ? std::this_thread::yield() : nap(std::chrono::microseconds(50));
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace kp
