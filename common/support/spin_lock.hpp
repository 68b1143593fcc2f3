#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "support/fork.hpp"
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

/// A lock of one atomic operation, for the way of a launch or an allocation. A fork does not wait
/// for it, and the child finds it free. So its holder must only read, or hold a ForkGuard, or
/// change what no child uses.
class UnguardedLock {
 public:
  bool try_lock() {
    return held_in_.exchange(generation(), std::memory_order_acquire) != generation();
  }
  void lock() {
    if (try_lock()) return;
    spin_until(
        [this] { return held_in_.load(std::memory_order_relaxed) != generation() && try_lock(); });
  }
  void unlock() { held_in_.store(0, std::memory_order_release); }

 private:
  static uint32_t generation() { return process_generation.load(std::memory_order_relaxed); }

  std::atomic<uint32_t> held_in_{0};
};

/// The loader's usual lock. Unlike a std::mutex, it is never held by another thread at a fork.
class SpinLock {
 public:
  bool try_lock() {
    ForkGuard::enter();
    if (lock_.try_lock()) return true;
    ForkGuard::leave();
    return false;
  }
  void lock() {
    ForkGuard::enter();
    lock_.lock();
  }
  void unlock() {
    lock_.unlock();
    ForkGuard::leave();
  }

 private:
  UnguardedLock lock_;
};

}  // namespace kp
