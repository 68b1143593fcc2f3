#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <thread>

#include "support/worker_pool.hpp"

namespace kp {

/// Ends the kernels of a call that its caller has abandoned.
struct Interruption {
  /// That of the call which this thread is making for another; else null.
  static inline thread_local Interruption* of_this_thread = nullptr;

  std::atomic<bool> requested{false};
  bool has_ended_a_kernel = false;
};

/// Waking a thread takes longer than most small kernels do.
template <class Ready>
bool spin_briefly(Ready ready) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
  while (!ready()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

/// The processor, which all CPU devices share: one piece of work has it at a time.
///
/// Work is done on its caller's thread. A caller that must be able to stop waiting hands it to a
/// thread that takes such jobs in order, and all later work comes after those. The kernels of a
/// job end if its caller abandons it.
class Cores {
 public:
  /// A forked child has none of its parent's threads, and starts afresh.
  static Cores& get();

  /// The right to use the cores and the devices' memory.
  using Turn = std::unique_lock<std::recursive_mutex>;
  Turn take_turn();
  /// Held by each kernel while it runs on the pool.
  std::unique_lock<std::mutex> lock_pool() { return std::unique_lock(pool_mutex_); }
  WorkerPool& pool() { return pool_; }

  void execute(std::function<void()> work);
  [[nodiscard]] bool idle() const { return finished_ == submitted_; }
  /// In a call with a limit, waits for the jobs that there are now.
  void await();
  /// Throws, once, the failure of a job whose caller had stopped waiting.
  void report_failure();

 private:
  struct Job;

  bool wait_for(uint64_t jobs, std::chrono::milliseconds most);
  [[noreturn]] void serve();

  std::recursive_mutex turn_;
  std::mutex pool_mutex_;
  WorkerPool pool_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable ended_;
  std::deque<std::shared_ptr<Job>> jobs_;
  std::atomic<uint64_t> submitted_{0};
  std::atomic<uint64_t> finished_{0};
  bool serving_ = false;
  std::exception_ptr unreported_;
};

}  // namespace kp
