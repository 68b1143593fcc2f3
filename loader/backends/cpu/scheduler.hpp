#pragma once

#include <chrono>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "support/fork.hpp"

namespace kp {

/// Runs the queued work of one asynchronous CPU device. Each queue that has work has a thread.
///
/// Work starts as late as it may: when the host waits for it, or for something that follows it, or
/// else after a delay. So work that a missing wait lets come too early does come too early.
class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;
  struct Task;
  using Tasks = std::vector<std::shared_ptr<Task>>;

  /// As in CUDA, the default queue is in order with the blocking ones, both ways.
  enum class Kind : uint8_t { default_queue, blocking, apart };
  struct Queue {
    Kind kind;
    std::deque<std::shared_ptr<Task>> tasks;  ///< those that are not done
  };

  /// Queues work that also follows `after`. With no work, the task only marks its place.
  std::shared_ptr<Task> add(const std::shared_ptr<Queue>& queue, std::function<void()> work,
                            Tasks after = {});
  /// What a new task there would have to follow; with null, the end of every queue.
  Tasks ends(const Queue* queue);

  /// These take the tasks of any scheduler.
  static bool is_done(const Task& task);
  static void hurry(Tasks tasks);
  static void wait_for(const Tasks& tasks);
  static Clock::time_point time_of(const Task& task);

  /// Throws, once, the first failure of any work.
  void report_failure();
  /// A forked child has none of the threads, and the work that it has inherited may be half done.
  void refuse_after_fork() const;

 private:
  [[nodiscard]] Tasks ends_locked(const Queue* queue) const;
  void serve(const std::shared_ptr<Queue>& queue);

  std::set<std::shared_ptr<Queue>> busy_;
  std::exception_ptr failure_;
  uint32_t generation_ = process_generation;
};

}  // namespace kp
