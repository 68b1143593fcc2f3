#pragma once

#include "backends/cpu/cpu_stream.hpp"
#include "backends/cpu/scheduler.hpp"

namespace kp {

/// A stream of the CPU device under KERNPORT_CPU_ASYNC, whose work goes on after its call returns.
///
/// What cannot be queued waits for the stream's earlier work, and then runs in the call: a host
/// function, a checked launch, and a kernel that has no PTX.
class AsyncStream : public CpuStream {
 public:
  AsyncStream(Device& device, Scheduler& scheduler, Scheduler::Kind kind)
      : CpuStream(device),
        scheduler_(scheduler),
        queue_(std::make_shared<Scheduler::Queue>(Scheduler::Queue{kind})) {}

  void enqueue(std::function<void()> work) { scheduler_.add(queue_, std::move(work)); }

  bool done() override { return scheduler_.ends(queue_.get()).empty(); }
  void await() override { Stream::await(); }  // NOLINT(bugprone-parent-virtual-call): as a GPU does
  void prepare_for_host_function() override { block(); }
  std::shared_ptr<Event> mark(bool timed) override;
  void wait(Event& event) override;
  void follow(Stream& other) override;

  void run(kp_launch& launch, const StubCall& call) override;
  void copy(const Transfer& transfer) override;
  void set(std::byte* address, uint32_t word, size_t word_size, size_t count) override;

 private:
  void block() override;

  Scheduler& scheduler_;
  std::shared_ptr<Scheduler::Queue> queue_;
};

/// Stands for the host program, as the owner of memory that it uses with no stream. To be in order
/// with it, work on that memory has finished when its call returns.
class HostOrder final : public AsyncStream {
 public:
  HostOrder(Device& device, Scheduler& scheduler)
      : AsyncStream(device, scheduler, Scheduler::Kind::apart) {}

  void follow(Stream& other) override { other.synchronize(); }
};

}  // namespace kp
