#include "backends/cpu/async_stream.hpp"

#include "backends/cpu/cpu_host.hpp"
#include "backends/cpu/engine/checking.hpp"
#include "device/check_scope.hpp"
#include "device/waits.hpp"

namespace kp {
namespace {

class AsyncEvent final : public Event {
 public:
  AsyncEvent(Device& device, Scheduler& scheduler, std::shared_ptr<Scheduler::Task> mark)
      : Event(device), task(std::move(mark)), scheduler_(scheduler) {}

  bool done() override {
    scheduler_.refuse_after_fork();
    return Scheduler::is_done(*task);
  }
  void hurry() override {
    if (!done()) Scheduler::hurry({task});
  }
  void synchronize() override {
    if (!done()) Scheduler::wait_for({task});
    scheduler_.report_failure();
  }
  double seconds_since(Event& start) override {
    const Scheduler::Task& first = *static_cast<AsyncEvent&>(start).task;
    return std::chrono::duration<double>(Scheduler::time_of(*task) - Scheduler::time_of(first))
        .count();
  }

  const std::shared_ptr<Scheduler::Task> task;

 private:
  Scheduler& scheduler_;
};

}  // namespace

void AsyncStream::block() {
  Scheduler::wait_for(scheduler_.ends(queue_.get()));
  scheduler_.report_failure();
}

std::shared_ptr<Event> AsyncStream::mark(bool /*timed*/) {
  return std::make_shared<AsyncEvent>(device(), scheduler_, scheduler_.add(queue_, nullptr));
}

void AsyncStream::wait(Event& event) {
  if (!event.done()) scheduler_.add(queue_, nullptr, {static_cast<AsyncEvent&>(event).task});
}

void AsyncStream::follow(Stream& other) {
  if (dynamic_cast<HostOrder*>(&other)) return waits::before_blocking();
  auto& earlier = static_cast<AsyncStream&>(other);
  if (auto ends = earlier.scheduler_.ends(earlier.queue_.get()); !ends.empty())
    scheduler_.add(queue_, nullptr, std::move(ends));
}

void AsyncStream::run(kp_launch& launch, const StubCall& call) {
  if (launch.function && !CheckScope::of(launch.function)) {
    const Enqueue here = [this](std::function<void()> work) { enqueue(std::move(work)); };
    launch.stream = this;
    call_on_cpu(launch, call, &here);
    return;
  }
  if (const bool is_kernel = launch.grid[0] != 0; is_kernel) {
    waits::before_blocking();
    block();
  }
  CpuStream::run(launch, call);
}

void AsyncStream::copy(const Transfer& transfer) {
  enqueue([transfer] { copy_on_cpu(transfer); });
}

void AsyncStream::set(std::byte* address, uint32_t word, size_t word_size, size_t count) {
  enqueue([=] { engine::set_words(address, word, word_size, count); });
}

}  // namespace kp
