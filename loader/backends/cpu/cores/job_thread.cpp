#include "backends/cpu/cores/job_thread.hpp"

#include "support/quiet_thread.hpp"

namespace kp {
namespace {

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

}  // namespace

uint64_t JobThread::add(std::shared_ptr<Job> job) {
  const std::scoped_lock guard(mutex_);
  if (added_ == 0 && !(job && start_quiet_thread([self = shared_from_this()] { self->serve(); })))
    return 0;
  jobs_.push_back(std::move(job));
  changed_.notify_all();
  return ++added_;
}

bool JobThread::wait_for(uint64_t number, std::chrono::milliseconds most) {
  const auto done = [&] { return finished_ >= number; };
  if (spin_briefly(done)) return true;
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, most, done);
}

void JobThread::wait_for(uint64_t number) {
  while (!wait_for(number, std::chrono::hours(1))) {
  }
}

void JobThread::serve() {
  while (true) {
    spin_briefly([this] { return !idle(); });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !jobs_.empty(); });
    std::shared_ptr<Job> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    if (!job) return;
    Job::of_this_thread = job.get();
    try {
      job->work();
    } catch (...) {
      job->failure = std::current_exception();
    }
    Job::of_this_thread = nullptr;
    job.reset();
    lock.lock();
    ++finished_;
    changed_.notify_all();
  }
}

}  // namespace kp
