#include "backends/cpu/runtime/backlog.hpp"

#include <atomic>
#include <chrono>
#include <deque>

#include "backends/cpu/runtime/errors.hpp"
#include "support/quiet_thread.hpp"
#include "support/spin_lock.hpp"

namespace kp::runtime {
namespace {

/// How long a launch waits for a kernel that may be waiting for the host.
constexpr std::chrono::milliseconds launch_wait{10};

struct Backlog {
  std::deque<WorkPtr> waiting;
  std::atomic<Ticket> submitted = 0;
  std::atomic<Ticket> finished = 0;
  uint32_t served_generation = 0;  ///< of the process that has its thread
};

thread_local bool serves_backlog = false;

bool uses_backlog() {
  return lasting<Backlog>().served_generation == process_generation && !serves_backlog &&
         !is_in_host_call();
}

void run_oldest_work() {
  std::deque<WorkPtr>& waiting = lasting<Backlog>().waiting;
  const WorkPtr work = std::move(waiting.front());
  waiting.pop_front();
  if (sticky_error() == cudaSuccess) work->run();
}

[[noreturn]] void serve_backlog() {
  serves_backlog = true;
  Backlog& backlog = lasting<Backlog>();
  for (;;) {
    backlog.submitted.wait(backlog.finished);
    if (const cudaError_t error = Entry<run_oldest_work, AfterFault::works>::call<false>()) {
      const Locked locked;
      report_fault({engine::Fault::Kind::trap,
                    std::string("a stream's work failed: ") + cudaGetErrorString(error)});
    }
    ++backlog.finished;
    backlog.finished.notify_all();
  }
}

void start_backlog() {
  Backlog& backlog = lasting<Backlog>();
  if (backlog.served_generation == process_generation || is_in_host_call()) return;
  backlog.waiting.clear();  // a forked child drops its parent's
  backlog.finished = latest_ticket();
  if (start_quiet_thread(serve_backlog)) backlog.served_generation = process_generation;
}

Ticket add_to_backlog(const WorkPtr& work) {
  Backlog& backlog = lasting<Backlog>();
  backlog.waiting.push_back(work);
  const Ticket ticket = ++backlog.submitted;
  backlog.submitted.notify_one();
  return ticket;
}

}  // namespace

void perform(const WorkPtr& work) {
  if (!is_finished(latest_ticket())) {
    if (work->can_be_deferred()) return static_cast<void>(add_to_backlog(work));
    synchronize();
  }
  if (!work->may_wait_for_host()) return work->run();
  start_backlog();
  if (!uses_backlog()) return work->run();
  const Ticket ticket = add_to_backlog(work);
  const Unlocked unlocked;
  const auto deadline = std::chrono::steady_clock::now() + launch_wait;
  spin_until([&] {
    return lasting<Backlog>().finished >= ticket || std::chrono::steady_clock::now() > deadline;
  });
}

Ticket latest_ticket() { return lasting<Backlog>().submitted; }

bool is_finished(Ticket ticket) { return lasting<Backlog>().finished >= ticket || !uses_backlog(); }

void await_backlog(Ticket ticket) {
  if (is_finished(ticket)) return;
  const Unlocked unlocked;
  const std::atomic<Ticket>& finished = lasting<Backlog>().finished;
  for (Ticket seen = finished; seen < ticket; seen = finished) finished.wait(seen);
}

void synchronize(Ticket ticket) {
  await_backlog(ticket);
  require(sticky_error() == cudaSuccess, sticky_error());
}

}  // namespace kp::runtime
