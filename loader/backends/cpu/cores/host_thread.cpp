#include "backends/cpu/cores/host_thread.hpp"

#include "backends/cpu/cores/cores.hpp"
#include "device/waits.hpp"
#include "support/fork.hpp"
#include "support/quiet_thread.hpp"
#include "support/thread_owned.hpp"

namespace kp {
namespace {

class HostThread {
 public:
  /// A forked child has the object, but not the thread.
  [[nodiscard]] bool exists() const { return generation_ == process_generation; }
  [[nodiscard]] bool is_in_use() const { return in_use_; }

  void start(std::function<void()> function) {
    in_use_ = true;
    function_ = std::move(function);
    interruption_.requested = false;
    change_to(State::running);
  }

  bool wait_for(std::chrono::milliseconds most) {
    const auto done = [this] { return state_ != State::running; };
    if (spin_briefly(done)) return true;
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, most, done);
  }

  void report_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// Ends the call, whether or not its function has returned.
  void stop() {
    interruption_.requested = true;
    while (exists() && !wait_for(std::chrono::hours(1))) {
    }
    function_ = nullptr;
    failure_ = nullptr;
    in_use_ = false;
  }

  void dismiss() {
    if (!exists()) return;
    stop();
    change_to(State::dismissed);
  }

  void serve() {
    Interruption::of_this_thread = &interruption_;
    for (await_call(); state_ == State::running; await_call()) {
      try {
        function_();
      } catch (...) {
        failure_ = std::current_exception();
      }
      change_to(State::idle);
    }
  }

 private:
  enum class State : uint8_t { idle, running, dismissed };

  void change_to(State state) {
    const std::scoped_lock guard(mutex_);
    state_ = state;
    changed_.notify_all();
  }

  void await_call() {
    const auto wanted = [this] { return state_ != State::idle; };
    if (spin_briefly(wanted)) return;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, wanted);
  }

  uint32_t generation_ = process_generation;
  bool in_use_ = false;
  std::function<void()> function_;
  std::exception_ptr failure_;
  Interruption interruption_;
  std::atomic<State> state_{State::idle};
  std::mutex mutex_;
  std::condition_variable changed_;
};

/// Null if the system refuses a thread.
std::shared_ptr<HostThread> own_host_thread() {
  struct Owner {
    ~Owner() { thread->dismiss(); }
    std::shared_ptr<HostThread> thread = std::make_shared<HostThread>();
  };
  static const ThreadOwned<Owner> owners;
  if (!owners.get() || !owners.get()->thread->exists()) {
    auto owner = std::make_unique<Owner>();
    if (!start_quiet_thread([thread = owner->thread] { thread->serve(); })) return nullptr;
    owners.reset(owner.release());
  }
  return owners.get()->thread;
}

}  // namespace

void call_interruptibly(std::function<void()> function, std::function<void()> finish) {
  const auto thread = waits::are_limited() ? own_host_thread() : nullptr;
  // It is in use if a signal handler makes a call in the middle of another.
  if (!thread || thread->is_in_use()) {
    function();
    finish();
    return;
  }
  const std::shared_ptr<HostThread> call(thread.get(), [thread](HostThread*) { thread->stop(); });
  call->start(std::move(function));
  waits::wait([call](auto most) { return call->wait_for(most); },
              [call, then = std::move(finish)] {
                call->report_failure();
                then();
              });
}

}  // namespace kp
