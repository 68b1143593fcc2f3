#pragma once

#include "backends/cpu/cores/job_thread.hpp"
#include "support/worker_pool.hpp"

namespace kp {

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
  [[nodiscard]] bool idle() const { return thread_->idle(); }
  /// In a call with a limit, waits for the jobs that there are now.
  void await();
  /// Throws, once, the failure of a job whose caller had stopped waiting.
  void report_failure();

 private:
  std::recursive_mutex turn_;
  std::mutex pool_mutex_;
  WorkerPool pool_;
  std::shared_ptr<JobThread> thread_ = std::make_shared<JobThread>();
  std::mutex mutex_;
  std::exception_ptr unreported_;
};

}  // namespace kp
