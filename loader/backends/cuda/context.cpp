#include "backends/cuda/context.hpp"

#include "cuda/errors.hpp"
#include "device/thread_state.hpp"
#include "support/error.hpp"
#include "support/likely.hpp"

namespace kp {

[[gnu::noinline]] CUcontext Context::start() {
  const std::scoped_lock guard(lock_);
  if (context_) return context_;
  CUdevice device = 0;
  CUcontext context = nullptr;
  check_cuda(Driver::get().device_get(&device, index_), "finding the GPU");
  check_cuda(Driver::get().primary_context_retain(&context, device), "starting the GPU");
  check_cuda(Driver::get().context_id(context, &id_), "starting the GPU");
  return context_ = context;
}

bool Context::is_lost() const {
  CUcontext context = context_;
  if (rarely(!context || is_forked_from_cuda)) return false;
  unsigned long long id = 0;
  const CUresult status = Driver::get().context_id(context, &id);
  return usually(status == CUDA_SUCCESS) ? id != id_ : status == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUcontext Context::get() {
  if (rarely(is_forked_from_cuda)) refuse_if_forked();
  if (rarely(is_lost())) fail_after_reset(index_);
  CUcontext context = context_;
  return usually(context) ? context : start();
}

[[gnu::hot]] bool Context::is_current() const {
  unsigned long long id = 0;
  return usually(!is_forked_from_cuda) &&
         usually(Driver::get().context_id(nullptr, &id) == CUDA_SUCCESS) && id == id_;
}

[[gnu::hot]] ContextScope::ContextScope(Context& context) {
  if (own_thread().context != &context || rarely(!context.is_current())) enter(context);
}

/// A script with no other CUDA library has no current context, and so comes here at each launch.
void ContextScope::enter(Context& context) {
  own_thread().context = nullptr;
  CUcontext own = context.get();
  check_cuda(Driver::get().context_get(&previous_), "reading the thread's context");
  if (previous_ != own) check_cuda(Driver::get().context_set(own), "selecting the GPU");
  switched_ = previous_ != own;
  own_thread().context = &context;
}

void ContextScope::restore() {
  own_thread().context = nullptr;
  Driver::get().context_set(previous_);
}

// NOLINTBEGIN(bugprone-exception-escape): the driver has been found
RelaxedMode::RelaxedMode() noexcept : active_(Driver::found && !is_forked_from_cuda) {
  if (active_) Driver::get().exchange_capture_mode(&mode_);
}

RelaxedMode::~RelaxedMode() {
  if (active_) Driver::get().exchange_capture_mode(&mode_);
}
// NOLINTEND(bugprone-exception-escape)

bool default_stream_is_barred() { return CaptureState(CU_STREAM_LEGACY).is_barred(); }

void refuse_if_default_stream_is_barred() {
  if (!default_stream_is_barred()) return;
  fail(KP_ARGUMENT_ERROR,
       "a blocking stream is being captured, and CUDA allows no work on the default stream "
       "meanwhile. Use another stream, or capture a non-blocking one.");
}

}  // namespace kp
