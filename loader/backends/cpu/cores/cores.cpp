#include "backends/cpu/cores/cores.hpp"

#include "device/waits.hpp"
#include "support/error.hpp"
#include "support/scoped_value.hpp"

namespace kp {
namespace {

thread_local bool is_in_job = false;

Cores* process_cores = new Cores;
[[maybe_unused]] const int cores_fork_handler =
    pthread_atfork(nullptr, nullptr, [] { process_cores = new Cores; });

void run_whole(const std::function<void()>& work, const Cores::Turn& /*turn*/) {
  const ScopedValue entered(is_in_job, true);
  work();
}

}  // namespace

Cores& Cores::get() { return *process_cores; }

Cores::Turn Cores::take_turn() {
  if (!is_in_job && !idle()) thread_->wait_for(thread_->last_number());
  return Turn(turn_);
}

void Cores::await() {
  if (!waits::are_limited() || is_in_job || idle()) return;
  waits::wait(
      [this, last = thread_->last_number()](auto most) { return thread_->wait_for(last, most); });
}

void Cores::execute(std::function<void()> work) {
  if (!waits::are_limited() || is_in_job) return run_whole(work, take_turn());
  // Whichever of the caller and the thread lets go of the job last hands on an unseen failure.
  const std::shared_ptr<JobThread::Job> job(new JobThread::Job, [this](JobThread::Job* own) {
    if (own->failure && !own->has_ended_a_kernel)
      (void(std::scoped_lock(mutex_)), unreported_ = own->failure);
    delete own;
  });
  job->work = [this, own = std::move(work)]() mutable {
    run_whole(std::exchange(own, nullptr), Turn(turn_));
  };
  const uint64_t number = thread_->add(job);
  if (number == 0) fail(KP_SYSTEM_ERROR, "the system refused a thread for the CPU device");
  const std::shared_ptr<void> stopper(nullptr, [job](void*) { job->is_abandoned = true; });
  waits::wait([this, number, stopper](auto most) { return thread_->wait_for(number, most); },
              [job] {
                if (job->failure) std::rethrow_exception(std::exchange(job->failure, nullptr));
              });
}

void Cores::report_failure() {
  const auto failure = (void(std::scoped_lock(mutex_)), std::exchange(unreported_, nullptr));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kp
