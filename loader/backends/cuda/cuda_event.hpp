#pragma once

#include <cuda_runtime_api.h>

#include "backends/cuda/context.hpp"
#include "cuda/errors.hpp"
#include "device/stream.hpp"

namespace kp {

/// Whether the answer of a query is "done".
inline bool is_done(cudaError_t status) {
  if (status != cudaErrorNotReady) check_cuda(status, "waiting for the GPU");
  return status == cudaSuccess;
}

class CudaEvent final : public Event {
 public:
  CudaEvent(Device& device, Context& context, bool timed) : Event(device), context_(context) {
    const RelaxedScope scope(context_);
    check_cuda(cudaEventCreateWithFlags(&event_, timed ? cudaEventDefault : cudaEventDisableTiming),
               "creating an event");
  }
  ~CudaEvent() override {
    release_quietly(context_, [this] { return cudaEventDestroy(event_); });
  }

  /// Fails if it has gone with a reset.
  static cudaEvent_t of(Event& event) {
    auto& own = static_cast<CudaEvent&>(event);
    own.context_.get();
    return own.event_;
  }

  bool done() override {
    const RelaxedScope scope(context_);
    return is_done(cudaEventQuery(event_));
  }

  void synchronize() override {
    const RelaxedScope scope(context_);
    check_cuda(cudaEventSynchronize(event_), "waiting for an event");
  }

  double seconds_since(Event& start) override {
    const RelaxedScope scope(context_);
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, of(start), event_), "timing two events");
    return milliseconds / 1e3;
  }

 private:
  Context& context_;
  cudaEvent_t event_ = nullptr;
};

}  // namespace kp
