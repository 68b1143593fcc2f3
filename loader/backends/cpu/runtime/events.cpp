#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/stream.hpp"

namespace kp::runtime {
namespace {

void create_event(cudaEvent_t* handle, unsigned flags) {
  require(handle);
  require_flags(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
  require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
  const auto event = create<Event>();
  event->flags = flags;
  *handle = event->handle<cudaEvent_t>();
}

/// An event whose record was captured marks no real work.
std::shared_ptr<Event> uncaptured_event(cudaEvent_t handle) {
  auto event = find<Event>(handle);
  if (Capture* capture = event->point.capture.get()) {
    require(capture->status != cudaStreamCaptureStatusNone);
    invalidate(*capture, cudaErrorCapturedEvent);
  }
  return event;
}

Ticket ticket_of_event(cudaEvent_t handle) {
  const auto event = uncaptured_event(handle);
  refuse_if_strict_capture();
  return event->ticket;
}

}  // namespace

void EventWork::run() const {
  if (type != cudaGraphNodeTypeEventRecord) return;
  event->time = std::chrono::steady_clock::now();
  event->point = {};
}

void record_event(cudaEvent_t event, cudaStream_t stream) {
  const auto work = std::make_shared<EventWork>(cudaGraphNodeTypeEventRecord, event);
  work->event->point = use_stream(stream)->point;
  if (work->event->point.capture) return;
  submit(stream, work);
  work->event->ticket = latest_ticket();
}

STAND_IN(cudaEventCreate, cudaEvent_t* event) { create_event(event, cudaEventDefault); }
STAND_IN(cudaEventCreateWithFlags, cudaEvent_t* event, unsigned flags) {
  create_event(event, flags);
}
STAND_IN_TO_RELEASE(cudaEventDestroy, cudaEvent_t event) { find<Event>(event)->destroy(); }
STAND_IN(cudaEventRecord, cudaEvent_t event, cudaStream_t stream) { record_event(event, stream); }

STAND_IN(cudaEventRecordWithFlags, cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  require_flags(flags, cudaEventRecordExternal);
  if (flags == cudaEventRecordDefault) return record_event(event, stream);
  require(use_stream(stream)->point.capture != nullptr, cudaErrorIllegalState);
  submit(stream, std::make_shared<EventWork>(cudaGraphNodeTypeEventRecord, event));
}

STAND_IN(cudaStreamWaitEvent, cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  require_flags(flags, cudaEventWaitExternal);
  const auto waiting = use_stream(stream);
  if (flags == cudaEventWaitDefault) {
    const auto awaited = find<Event>(event);
    waiting->ticket = std::max(waiting->ticket, awaited->ticket);
    return wait_in_capture(waiting, *awaited);
  }
  require(waiting->point.capture != nullptr, cudaErrorIllegalState);
  submit(stream, std::make_shared<EventWork>(cudaGraphNodeTypeWaitEvent, event));
}

STAND_IN(cudaEventQuery, cudaEvent_t event) {
  require(is_finished(ticket_of_event(event)), cudaErrorNotReady);
}

STAND_IN(cudaEventSynchronize, cudaEvent_t event) { synchronize(ticket_of_event(event)); }

STAND_IN(cudaEventElapsedTime, float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  require(milliseconds);
  const auto time_of = [](cudaEvent_t handle) {
    const auto event = uncaptured_event(handle);
    require(is_finished(event->ticket), cudaErrorNotReady);
    const auto time = event->time;
    if (!time || (event->flags & cudaEventDisableTiming) != 0) refuse(Event::invalid);
    return *time;
  };
  *milliseconds = std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
}

}  // namespace kp::runtime
