#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "support/nap.hpp"

namespace kp {

/// Tries at full speed, then gives way to other threads, and at last sleeps between tries.
template <class Test>
void spin_until(Test test) {
  constexpr int spins = 200;
  constexpr int yields = spins + 1000;
  for (int turn = 0; !test(); turn = std::min(turn + 1, yields)) {
    if (turn >= spins)
      turn < yields ? std::this_thread::yield() : nap(std::chrono::microseconds(50));
  }
}

/// A lock that is seldom waited for. It takes one atomic operation where a mutex takes two, which
/// counts on the way of a launch.
class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    if (!try_lock())
      spin_until([this] { return !held_.load(std::memory_order_relaxed) && try_lock(); });
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace kp
