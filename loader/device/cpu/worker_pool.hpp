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
  void run(Job& job, size_t helpers);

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
