#include "support/fork.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>

#include "support/nap.hpp"

namespace kp {
namespace {

/// A thread sets one for its outermost guard. It keeps to the same, so no cache line is shared.
struct alignas(64) GuardFlag {
  std::atomic<bool> set{false};
};
std::array<GuardFlag, 128> guard_flags;
std::atomic<int> forks_waiting{0};

struct ThreadGuards {
  uint32_t depth = 0;
  uint32_t flag = 0;
};
thread_local ThreadGuards thread_guards;

[[gnu::cold]] void set_flag_when_free(ThreadGuards& own) {
  for (;; own.flag = (own.flag + 1) % guard_flags.size()) {
    while (forks_waiting > 0) nap(std::chrono::microseconds(50));
    if (guard_flags[own.flag].set.exchange(true)) continue;
    if (forks_waiting == 0) return;
    guard_flags[own.flag].set = false;
  }
}

/// For the thread that forks, whose depth is one more than its guards so that it can take more.
bool is_own(const GuardFlag& flag) {
  return thread_guards.depth > 1 && &flag == &guard_flags[thread_guards.flag];
}

bool others_hold_guards() {
  return std::ranges::any_of(guard_flags,
                             [](const GuardFlag& flag) { return flag.set && !is_own(flag); });
}

/// A guard's holder may be waiting for a lock of the C library, held by a thread that wants a
/// guard, so those threads are let through now and then. Before glibc 2.36, fork itself holds a
/// lock that dlclose needs, so the wait has an end.
void wait_for_guards() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  ++thread_guards.depth;
  ++forks_waiting;
  const auto end = Clock::now() + 20s;
  for (auto pause = Clock::now() + 200ms; others_hold_guards() && Clock::now() < end; nap(50us)) {
    if (Clock::now() < pause) continue;
    --forks_waiting;
    nap(1ms);
    ++forks_waiting;
    pause = Clock::now() + 200ms;
  }
}

void resume_parent() {
  --forks_waiting;
  --thread_guards.depth;
}

void start_child() {
  ++process_generation;
  forks_waiting = 0;
  for (GuardFlag& flag : guard_flags) flag.set = is_own(flag);
  --thread_guards.depth;
}

[[maybe_unused]] const int fork_handlers =
    pthread_atfork(wait_for_guards, resume_parent, start_child);

}  // namespace

[[gnu::hot]] void ForkGuard::enter() noexcept {
  ThreadGuards& own = thread_guards;
  if (own.depth++ > 0) return;
  if (!guard_flags[own.flag].set.exchange(true)) {
    if (forks_waiting == 0) return;
    guard_flags[own.flag].set = false;
  }
  set_flag_when_free(own);
}

[[gnu::hot]] void ForkGuard::leave() noexcept {
  ThreadGuards& own = thread_guards;
  if (--own.depth == 0) guard_flags[own.flag].set.store(false, std::memory_order_release);
}

}  // namespace kp

// The compiler calls these around the initialisation of a function's static variable, and the
// linker's --wrap sends those calls here. A child would wait for ever for one that was under way.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard);
void __real___cxa_guard_abort(void* guard);

int __wrap___cxa_guard_acquire(void* guard) {
  kp::ForkGuard::enter();
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise == 0) kp::ForkGuard::leave();
  return must_initialise;
}

void __wrap___cxa_guard_release(void* guard) {
  __real___cxa_guard_release(guard);
  kp::ForkGuard::leave();
}

void __wrap___cxa_guard_abort(void* guard) {
  __real___cxa_guard_abort(guard);
  kp::ForkGuard::leave();
}
}
// NOLINTEND(bugprone-reserved-identifier)
