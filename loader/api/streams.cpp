#include "api/boundary.hpp"
#include "device/current.hpp"
#include "device/shared_cell.hpp"
#include "memory/foreign.hpp"

using namespace kp;

namespace {

/// What a kp_event stands for: its latest mark, or null.
struct EventCell : SharedCell<Event> {
  static constexpr HandleKind handle_kind = HandleKind::event;

  EventCell() : SharedCell(nullptr) {}
};

std::shared_ptr<Event> mark_of(kp_event event) { return handles::get<EventCell>(event)->get(); }

void wait_on_host(const std::shared_ptr<Event>& event) {
  if (!event) return;
  await(event);
  event->synchronize();
}

void wait_on(Stream& stream, const std::shared_ptr<Event>& event) {
  if (event && event->device().kind() == stream.device().kind()) {
    stream.wait(*event);
  } else {
    wait_on_host(event);
  }
}

std::shared_ptr<Event> mark(Stream& stream, bool timed) {
  if (stream.is_captured()) {
    fail(KP_ARGUMENT_ERROR, "an event cannot mark a stream that is being captured");
  }
  if (!stream.device().is_asynchronous()) stream.await();
  return stream.mark(timed);
}

}  // namespace

kp_status kp_stream_create(int32_t priority, kp_stream* stream) {
  return guarded([&] {
    required(stream, "stream");
    *stream = handles::add(current_device().create_stream(priority));
  });
}

kp_status kp_stream_wrap(kp_device device, void* native, void* owner, kp_stream* stream) {
  return guarded([&] {
    required(stream, "stream");
    const auto wrapped = handles::get<Device>(device)->wrap_stream(native);
    *stream = handles::add(wrapped);
    if (!owner) return;
    const std::shared_ptr<void> held(owner, owners::hand_back);
    if (wrapped->is_foreign()) wrapped->owner = held;
  });
}

kp_status kp_stream_release(kp_stream stream) {
  const kp_status status = guarded([&] {
    if (handles::get<Stream>(stream)->device().default_stream_handle() == stream) {
      fail(KP_ARGUMENT_ERROR, "a device's default stream cannot be released");
    }
  });
  return status == KP_OK ? release_handle(HandleKind::stream, stream) : status;
}

kp_status kp_stream_select(kp_stream stream, kp_stream* previous) {
  return guarded([&] {
    if (stream != 0) handles::get<Stream>(stream);
    const kp_stream old = std::exchange(own_thread().selected_stream, stream);
    if (previous) *previous = old;
  });
}

kp_status kp_stream_current(kp_stream* stream) {
  return guarded([&] {
    *required(stream, "stream") = own_thread().selected_stream != 0
                                      ? own_thread().selected_stream
                                      : current_device().default_stream_handle();
  });
}

kp_status kp_stream_device(kp_stream stream, kp_device* device) {
  return guarded(
      [&] { *required(device, "device") = handles::get<Stream>(stream)->device().handle(); });
}

kp_status kp_stream_priority(kp_stream stream, int32_t* priority) {
  return guarded(
      [&] { *required(priority, "priority") = handles::get<Stream>(stream)->priority(); });
}

kp_status kp_stream_native(kp_stream stream, void** native) {
  return guarded([&] { *required(native, "native") = handles::get<Stream>(stream)->lend(); });
}

kp_status kp_stream_done(kp_stream stream, uint32_t* done) {
  return guarded([&] { *required(done, "done") = handles::get<Stream>(stream)->done() ? 1 : 0; });
}

kp_status kp_stream_synchronize(kp_stream stream) {
  return settling([&] {
    const auto found = handles::get<Stream>(stream);
    found->await();
    found->synchronize();
  });
}

kp_status kp_stream_wait_event(kp_stream stream, kp_event event) {
  return waiting([&] { wait_on(*handles::get<Stream>(stream), mark_of(event)); });
}

kp_status kp_stream_wait_stream(kp_stream stream, kp_stream other) {
  return waiting([&] {
    const auto later = handles::get<Stream>(stream);
    const auto earlier = handles::get<Stream>(other);
    if (earlier->recording() || later->device().kind() != earlier->device().kind()) {
      wait_on(*later, mark(*earlier, false));
    } else {
      later->follow(*earlier);
    }
  });
}

kp_status kp_event_create(kp_event* event) {
  return guarded([&] {
    required(event, "event");
    *event = handles::add(std::make_shared<EventCell>());
  });
}

kp_status kp_event_release(kp_event event) { return release_handle(HandleKind::event, event); }

kp_status kp_event_record(kp_event event, kp_stream stream) {
  return waiting(
      [&] { handles::get<EventCell>(event)->replace(mark(*current_stream(stream), true)); });
}

kp_status kp_event_done(kp_event event, uint32_t* done) {
  return guarded([&] {
    const auto found = mark_of(event);
    *required(done, "done") = !found || found->done() ? 1 : 0;
  });
}

kp_status kp_event_synchronize(kp_event event) {
  return settling([&] { wait_on_host(mark_of(event)); });
}

kp_status kp_event_elapsed(kp_event start, kp_event end, double* seconds) {
  return waiting([&] {
    const auto first = mark_of(start);
    const auto last = mark_of(end);
    if (!first || !last) fail(KP_ARGUMENT_ERROR, "an event that is not recorded has no time");
    if (&first->device() != &last->device()) {
      fail(KP_ARGUMENT_ERROR, "the events are of two devices, {} and {}", first->device().id(),
           last->device().id());
    }
    wait_on_host(last);
    wait_on_host(first);
    *required(seconds, "seconds") = last->seconds_since(*first);
  });
}
