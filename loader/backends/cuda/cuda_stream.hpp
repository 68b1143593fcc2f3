#pragma once

#include "backends/cuda/cuda_event.hpp"
#include "backends/cuda/staging.hpp"
#include "device/device.hpp"

namespace kp {

class CudaStream final : public Stream {
 public:
  enum class Origin : uint8_t {
    legacy,    ///< CUDA's default stream
    blocking,  ///< Kernport's, and in order with the default stream
    apart,     ///< Kernport's, and not
    foreign,
  };

  CudaStream(Device& device, Context& context, Staging& staging, CUstream stream, Origin origin);

  void* native() override { return handle(); }
  void* lend() override;
  [[nodiscard]] int priority() const override;
  bool done() override;
  bool copy_with_host(const Transfer& transfer, bool may_linger) override;
  bool try_queue_write(std::byte* to, std::span<const std::byte> data) override {
    const ContextScope scope(context_);
    return staging_.small_writes.queue(to, data, usable_handle());
  }
  std::shared_ptr<Event> mark(bool timed) override;
  void wait(Event& event) override;
  void follow(Stream& other) override;
  void follow_uses(Stream& other) override;
  void mark_use() override;
  bool uses_done() override;
  bool is_captured() override;
  /// Asks the driver. One of Kernport's own joins a capture by waiting for a captured stream.
  bool has_joined_capture();
  void keep_for_capture(const std::shared_ptr<void>& object) override;

  void run(kp_launch& launch, const StubCall& call) override;
  void copy(const Transfer& transfer) override;
  void set(std::byte* address, uint32_t word, size_t word_size, size_t count) override;

 private:
  static constexpr int launches_between_checks = 256;

  void check_backlog();
  /// Returns an event that it has recorded after the launch, or null.
  CUevent start(kp_launch& launch, const StubCall& call);
  /// Starts it after the work that `owners` has, and before the work that it will have.
  void start_within(CudaStream& owners, kp_launch& launch, const StubCall& call);
  int32_t call_host_code(const kp_launch& launch, const StubCall& call);
  void block() override;
  /// What this thread reaches the stream by.
  [[nodiscard]] CUstream handle() const {
    return usually(thread_ == 0) ? stream_ : per_thread_handle();
  }
  [[nodiscard]] CUstream per_thread_handle() const;
  /// The same, inside a ContextScope. Fails if its use would ruin a capture of another stream.
  [[nodiscard]] CUstream usable_handle() const;
  void refuse_if_captured(const char* action);
  void wait_in_any_state(Event& event);
  [[nodiscard]] bool is_in_order_with(const CudaStream& other) const;
  /// Threads may record it again before a wait, which then only covers more.
  CudaEvent& fence();

  Context& context_;
  Staging& staging_;
  CUstream stream_;
  std::shared_ptr<void> keeper_;  ///< destroys Kernport's own, once no launch graph asks about it
  Origin origin_;
  uint64_t thread_;  ///< whose CU_STREAM_PER_THREAD it is; 0 for any other stream
  SpinLock lock_;
  std::unique_ptr<CudaEvent> fence_;
  std::shared_ptr<Event> backlog_mark_;
  std::atomic<int> launches_to_check_{launches_between_checks};
  std::atomic<bool> is_behind_{false};
};

}  // namespace kp
