#include "support/worker_pool.hpp"

#include "support/quiet_thread.hpp"
#include "support/usable_cores.hpp"

namespace kp {

size_t WorkerPool::cores() {
  static const size_t count = count_usable_cores();
  return count;
}

bool WorkerPool::run(Job& job, size_t helpers, bool all_or_none) {
  std::unique_lock lock(mutex_);
  while (threads_ < helpers && start_thread()) {
  }
  const bool enough = threads_ >= helpers || !all_or_none;
  if (enough) {
    job_ = &job;
    open_seats_ = helpers;
    lock.unlock();
    if (helpers > 0) wanted_.notify_all();
    job.work();
    lock.lock();
  }
  job_ = nullptr;
  open_seats_ = 0;
  finished_.wait(lock, [this] { return working_ == 0; });
  if (threads_ >= cores()) wanted_.notify_all();
  return enough;
}

void WorkerPool::add_helper(size_t most) {
  const std::scoped_lock guard(mutex_);
  const size_t seated = working_ + open_seats_;
  if (!job_ || seated >= most || (threads_ <= seated && !start_thread())) return;
  ++open_seats_;
  wanted_.notify_one();
}

bool WorkerPool::start_thread() {
  const bool started = start_quiet_thread([this] { serve(); });
  threads_ += started ? 1 : 0;
  return started;
}

void WorkerPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    // Threads beyond the cores were for one job, and take their stacks' memory with them.
    wanted_.wait(lock, [this] { return open_seats_ > 0 || (!job_ && threads_ >= cores()); });
    if (open_seats_ == 0) {
      --threads_;
      return;
    }
    --open_seats_;
    ++working_;
    Job& job = *job_;
    lock.unlock();
    job.work();
    lock.lock();
    if (--working_ == 0) finished_.notify_one();
  }
}

}  // namespace kp
