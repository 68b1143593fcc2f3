#include "backends/cpu/cpu_stream.hpp"

#include "backends/cpu/cores/host_thread.hpp"
#include "backends/cpu/cpu_host.hpp"
#include "backends/cpu/engine/checking.hpp"
#include "backends/cpu/runtime/runtime.hpp"

namespace kp {
namespace {

class CpuEvent final : public Event {
 public:
  using Event::Event;

  bool done() override { return true; }
  void synchronize() override {}
  double seconds_since(Event& start) override {
    return std::chrono::duration<double>(time_ - static_cast<CpuEvent&>(start).time_).count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

std::byte* row_of(const Transfer::Side& side, size_t slice, size_t row) {
  return side.address + (slice * side.rows + row) * side.pitch;
}

}  // namespace

void* CpuStream::native() {
  runtime::accept_stream(this);
  return this;
}

void CpuStream::block() {
  Cores::get().take_turn();
  Cores::get().report_failure();
}

std::shared_ptr<Event> CpuStream::mark(bool /*timed*/) {
  const Cores::Turn turn = Cores::get().take_turn();
  return std::make_shared<CpuEvent>(device());
}

void CpuStream::run(kp_launch& launch, const StubCall& call) {
  launch.stream = this;
  call_on_cpu(launch, call);
}

void CpuStream::run_host_code(std::function<void()> function, std::function<void()> finish) {
  await();
  call_interruptibly(std::move(function), std::move(finish));
}

void CpuStream::copy(const Transfer& transfer) {
  const Cores::Turn turn = Cores::get().take_turn();
  copy_on_cpu(transfer);
}

void CpuStream::set(std::byte* address, uint32_t word, size_t word_size, size_t count) {
  const Cores::Turn turn = Cores::get().take_turn();
  engine::set_words(address, word, word_size, count);
}

void copy_on_cpu(const Transfer& transfer) {
  const auto& [to, from] = std::tie(transfer.to, transfer.from);
  for (size_t slice = 0; slice < transfer.slices; ++slice) {
    for (size_t row = 0; row < transfer.rows; ++row)
      engine::copy_bytes(row_of(to, slice, row), row_of(from, slice, row), transfer.width,
                         to.device && from.device);
  }
}

}  // namespace kp
