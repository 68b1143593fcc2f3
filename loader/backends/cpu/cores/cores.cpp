#include "backends/cpu/cores/cores.hpp"

#include "device/waits.hpp"
#include "support/error.hpp"
#include "support/quiet_thread.hpp"

namespace kp {
namespace {

using namespace std::chrono_literals;

thread_local int jobs_entered = 0;

Cores* process_cores = new Cores;
[[maybe_unused]] const int cores_fork_handler =
    pthread_atfork(nullptr, nullptr, [] { process_cores = new Cores; });

void run_whole(const std::function<void()>& work, const Cores::Turn& /*turn*/) {
  ++jobs_entered;
  const std::unique_ptr<int, void (*)(int*)> leave(&jobs_entered, [](int* count) { --*count; });
  work();
}

}  // namespace

/// Whichever of its caller and the server lets go of it last hands on a failure that nobody saw.
struct Cores::Job {
  Job(Cores& owner, std::function<void()> body) : cores(owner), work(std::move(body)) {}
  ~Job() {
    if (!failure || interruption.has_ended_a_kernel) return;
    const std::scoped_lock guard(cores.mutex_);
    cores.unreported_ = failure;
  }

  Cores& cores;
  std::function<void()> work;
  std::exception_ptr failure;
  Interruption interruption;
};

Cores& Cores::get() { return *process_cores; }

Cores::Turn Cores::take_turn() {
  if (jobs_entered == 0 && !idle()) {
    for (const uint64_t jobs = submitted_; !wait_for(jobs, 1h);) {
    }
  }
  return Turn(turn_);
}

bool Cores::wait_for(uint64_t jobs, std::chrono::milliseconds most) {
  const auto done = [&] { return finished_ >= jobs; };
  if (spin_briefly(done)) return true;
  std::unique_lock lock(mutex_);
  return ended_.wait_for(lock, most, done);
}

void Cores::await() {
  if (!waits::are_limited() || jobs_entered > 0 || idle()) return;
  waits::wait([this, jobs = submitted_.load()](auto most) { return wait_for(jobs, most); });
}

void Cores::execute(std::function<void()> work) {
  if (!waits::are_limited() || jobs_entered > 0) {
    run_whole(work, take_turn());
    return;
  }
  const auto job = std::make_shared<Job>(*this, std::move(work));
  std::unique_lock lock(mutex_);
  serving_ = serving_ || start_quiet_thread([this] { serve(); });
  if (!serving_) fail(KP_SYSTEM_ERROR, "the system refused a thread for the CPU device");
  jobs_.push_back(job);
  const uint64_t jobs = ++submitted_;
  lock.unlock();
  arrived_.notify_one();
  const std::shared_ptr<void> stopper(nullptr,
                                      [job](void*) { job->interruption.requested = true; });
  waits::wait([this, jobs, stopper](auto most) { return wait_for(jobs, most); },
              [job] {
                if (job->failure) std::rethrow_exception(std::exchange(job->failure, nullptr));
              });
}

void Cores::serve() {
  while (true) {
    spin_briefly([this] { return !idle(); });
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [this] { return !jobs_.empty(); });
    std::shared_ptr<Job> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    Interruption::of_this_thread = &job->interruption;
    try {
      run_whole(std::exchange(job->work, nullptr), Turn(turn_));
    } catch (...) {
      job->failure = std::current_exception();
    }
    Interruption::of_this_thread = nullptr;
    job.reset();
    lock.lock();
    ++finished_;
    lock.unlock();
    ended_.notify_all();
  }
}

void Cores::report_failure() {
  std::unique_lock lock(mutex_);
  const std::exception_ptr failure = std::exchange(unreported_, nullptr);
  lock.unlock();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kp
