#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace kp {

/// Threads that help the caller with one job at a time. Never destroyed.
class WorkerPool {
 public:
  class Job {
   public:
    /// Takes pieces of the job until none is left.
    virtual void work() noexcept = 0;

   protected:
    ~Job() = default;
  };

  /// The number of cores that the process may use.
  static size_t cores();

  /// Runs `job` on this thread and on up to `helpers` more, and returns when all have finished.
  /// With `all_or_none`, returns false without running it if the system has too few threads.
  bool run(Job& job, size_t helpers, bool all_or_none);

  /// From inside the job: brings in one more helper, unless there are `most` already.
  void add_helper(size_t most);

 private:
  bool start_thread();
  void serve();

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable finished_;
  Job* job_ = nullptr;
  size_t threads_ = 0;
  size_t open_seats_ = 0;
  size_t working_ = 0;
};

}  // namespace kp
