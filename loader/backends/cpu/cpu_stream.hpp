#pragma once

#include "backends/cpu/cores/cores.hpp"
#include "device/device.hpp"

namespace kp {

/// Does each piece of work before it returns.
class CpuStream : public Stream {
 public:
  using Stream::Stream;

  void* native() override;
  bool done() override { return Cores::get().idle(); }
  void await() override { Cores::get().await(); }
  void run_host_code(std::function<void()> function, std::function<void()> finish) override;
  std::shared_ptr<Event> mark(bool timed) override;

  void run(kp_launch& launch, const StubCall& call) override;
  void copy(const Transfer& transfer) override;
  void set(std::byte* address, uint32_t word, size_t word_size, size_t count) override;

 private:
  void block() override;
};

/// What Queue::copy does, at once.
void copy_on_cpu(const Transfer& transfer);

}  // namespace kp
