#pragma once

#include "backends/cuda/context.hpp"
#include "cuda/errors.hpp"
#include "device/stream.hpp"

namespace kp {

/// Whether the answer of a query is "done".
inline bool is_done(CUresult status) {
  if (status != CUDA_ERROR_NOT_READY) check_cuda(status, "waiting for the GPU");
  return status == CUDA_SUCCESS;
}

class CudaEvent final : public Event {
 public:
  /// A mark is recorded at once and not timed, so it may be one that has been used before.
  enum class Use : uint8_t { mark, timing, other };

  CudaEvent(Device& device, Context& context, Use use)
      : Event(device), context_(context), use_(use) {
    if (use == Use::mark) event_ = context_.spare_events.take();
    if (event_) return;
    const RelaxedScope scope(context_);
    const unsigned flags = use == Use::timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
    check_cuda(Driver::get().event_create(&event_, flags), "creating an event");
  }
  ~CudaEvent() override {
    if (use_ == Use::mark && context_.spare_events.give(event_)) return;
    release_quietly(context_, [this] { Driver::get().event_destroy(event_); });
  }

  /// Fails if it has gone with a reset.
  static CUevent of(Event& event) {
    auto& own = static_cast<CudaEvent&>(event);
    own.context_.get();
    return own.event_;
  }

  /// The same, inside a ContextScope of its context.
  [[nodiscard]] CUevent handle() const { return event_; }

  bool done() override {
    const RelaxedScope scope(context_);
    return is_done(Driver::get().event_query(event_));
  }

  void synchronize() override {
    const RelaxedScope scope(context_);
    check_cuda(Driver::get().event_synchronize(event_), "waiting for an event");
  }

  double seconds_since(Event& start) override {
    const RelaxedScope scope(context_);
    float milliseconds = 0;
    check_cuda(Driver::get().elapsed_time(&milliseconds, of(start), event_), "timing two events");
    return milliseconds / 1e3;
  }

 private:
  Context& context_;
  Use use_;
  CUevent event_ = nullptr;
};

}  // namespace kp
