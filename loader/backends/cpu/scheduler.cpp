#include "backends/cpu/scheduler.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "support/error.hpp"
#include "support/quiet_thread.hpp"

namespace kp {

struct Scheduler::Task {
  std::function<void()> work;
  Tasks after;
  Clock::time_point time;  ///< when it is due; and once it is done, when that was
  bool is_wanted = false;
  std::atomic<bool> done{false};
};

namespace {

constexpr std::chrono::milliseconds start_delay{50};
/// As in CUDA, a host that is far ahead of a stream is held up.
constexpr size_t most_queued = 1024;

/// One for all devices, since a task may follow another device's.
std::mutex& tasks_mutex = *new std::mutex;
std::condition_variable& tasks_changed = *new std::condition_variable;

bool are_done(const Scheduler::Tasks& tasks) {
  return std::ranges::all_of(tasks, [](const auto& task) { return task->done.load(); });
}

}  // namespace

Scheduler::Tasks Scheduler::ends_locked(const Queue* queue) const {
  Tasks tasks;
  for (const auto& other : busy_) {
    if (!queue || other.get() == queue ||
        (queue->kind != other->kind && std::max(queue->kind, other->kind) == Kind::blocking))
      tasks.push_back(other->tasks.back());
  }
  return tasks;
}

Scheduler::Tasks Scheduler::ends(const Queue* queue) {
  refuse_after_fork();
  const std::scoped_lock guard(tasks_mutex);
  return ends_locked(queue);
}

std::shared_ptr<Scheduler::Task> Scheduler::add(const std::shared_ptr<Queue>& queue,
                                                std::function<void()> work, Tasks after) {
  refuse_after_fork();
  auto task = std::make_shared<Task>();
  std::unique_lock lock(tasks_mutex);
  std::ranges::move(ends_locked(queue.get()), std::back_inserter(after));
  task->time = Clock::now() + (work ? start_delay : Clock::duration());
  task->done = !work && are_done(after);
  if (task->done) return task;
  if (queue->tasks.empty() && !start_quiet_thread([this, queue] { serve(queue); }))
    fail(KP_SYSTEM_ERROR, "the system refused a thread for a stream of the CPU device");
  task->work = std::move(work);
  task->after = std::move(after);
  busy_.insert(queue);
  queue->tasks.push_back(task);
  if (queue->tasks.size() <= most_queued) return task;
  const Tasks half{queue->tasks[most_queued / 2]};
  lock.unlock();
  wait_for(half);
  return task;
}

void Scheduler::serve(const std::shared_ptr<Queue>& queue) {
  std::unique_lock lock(tasks_mutex);
  for (; !queue->tasks.empty(); queue->tasks.pop_front()) {
    Task& task = *queue->tasks.front();
    tasks_changed.wait(lock, [&] { return are_done(task.after); });
    tasks_changed.wait_until(lock, task.time, [&] { return task.is_wanted; });
    task.after.clear();
    lock.unlock();
    std::exception_ptr failure;
    try {
      if (const auto work = std::exchange(task.work, nullptr)) work();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = std::move(failure);
    task.time = Clock::now();
    task.done = true;
    tasks_changed.notify_all();
  }
  busy_.erase(queue);
}

bool Scheduler::is_done(const Task& task) { return task.done; }

Scheduler::Clock::time_point Scheduler::time_of(const Task& task) { return task.time; }

void Scheduler::hurry(Tasks tasks) {
  const std::scoped_lock guard(tasks_mutex);
  while (!tasks.empty()) {
    const auto task = std::move(tasks.back());
    tasks.pop_back();
    if (!std::exchange(task->is_wanted, true))
      tasks.insert(tasks.end(), task->after.begin(), task->after.end());
  }
  tasks_changed.notify_all();
}

void Scheduler::wait_for(const Tasks& tasks) {
  if (are_done(tasks)) return;
  hurry(tasks);
  std::unique_lock lock(tasks_mutex);
  tasks_changed.wait(lock, [&] { return are_done(tasks); });
}

void Scheduler::report_failure() {
  const auto failure = (void(std::scoped_lock(tasks_mutex)), std::exchange(failure_, nullptr));
  if (failure) std::rethrow_exception(failure);
}

void Scheduler::refuse_after_fork() const {
  if (generation_ == process_generation) return;
  fail(KP_FATAL_DEVICE_ERROR,
       "this process was forked after its parent had used the CPU device, which KERNPORT_CPU_ASYNC "
       "does not allow. Fork before the first buffer or launch.");
}

}  // namespace kp
