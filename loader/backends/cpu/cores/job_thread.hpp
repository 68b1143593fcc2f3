#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>

namespace kp {

/// Runs jobs in order, for callers that must be able to stop waiting for them.
class JobThread : public std::enable_shared_from_this<JobThread> {
 public:
  struct Job {
    /// The one that this thread is running; else null.
    static inline thread_local Job* of_this_thread = nullptr;

    std::function<void()> work;
    std::exception_ptr failure;
    std::atomic<bool> is_abandoned{false};  ///< ends its kernels
    bool has_ended_a_kernel = false;
  };

  /// Queues a job, and starts the thread if need be. Gives the job's number, or 0 if the system
  /// refuses a thread.
  uint64_t add(std::shared_ptr<Job> job);
  [[nodiscard]] uint64_t last_number() const { return added_; }
  [[nodiscard]] bool idle() const { return finished_ == added_; }
  /// Whether the jobs up to that one have finished, within the time. The thread then holds none.
  bool wait_for(uint64_t number, std::chrono::milliseconds most);
  void wait_for(uint64_t number);
  /// Ends the thread once it is idle.
  void dismiss() { add(nullptr); }

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Job>> jobs_;
  std::atomic<uint64_t> added_{0};
  std::atomic<uint64_t> finished_{0};
};

}  // namespace kp
