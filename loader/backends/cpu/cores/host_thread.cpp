#include "backends/cpu/cores/host_thread.hpp"

#include "backends/cpu/cores/job_thread.hpp"
#include "device/waits.hpp"
#include "support/fork.hpp"
#include "support/thread_owned.hpp"

namespace kp {
namespace {

/// The thread that serves one of the host's. A forked child has the object, but not the thread.
struct HostThread {
  ~HostThread() {  // NOLINT(bugprone-exception-escape): dismissing starts no thread
    if (generation == process_generation) thread->dismiss();
  }

  std::shared_ptr<JobThread> thread = std::make_shared<JobThread>();
  uint32_t generation = process_generation;
};

}  // namespace

void call_interruptibly(std::function<void()> function, std::function<void()> finish) {
  static const ThreadOwned<HostThread> own;
  if ((*own).generation != process_generation) own.reset(new HostThread);
  const auto thread = (*own).thread;
  const auto job = std::make_shared<JobThread::Job>(std::move(function));
  // The thread is busy if a signal handler makes a call in the middle of another.
  const uint64_t number = waits::are_limited() && thread->idle() ? thread->add(job) : 0;
  if (number == 0) {
    job->work();
    finish();
    return;
  }
  const std::shared_ptr<void> stopper(nullptr, [=, generation = (*own).generation](void*) {
    job->is_abandoned = true;
    if (generation == process_generation) thread->wait_for(number);
  });
  waits::wait([thread, number, stopper](auto most) { return thread->wait_for(number, most); },
              [job, then = std::move(finish)] {
                if (job->failure) std::rethrow_exception(job->failure);
                then();
              });
}

}  // namespace kp
