#include "device/current.hpp"

#include "device/selection.hpp"
#include "device/waits.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

/// A default stream lasts for ever, so it needs no count.
std::shared_ptr<Stream> default_of(Device& device) { return uncounted(&device.default_stream()); }

}  // namespace

std::shared_ptr<Stream> current_stream(uint64_t named) {
  const uint64_t handle = named != 0 ? named : own_thread().selected_stream;
  return handle != 0 ? handles::get<Stream>(handle) : default_of(first_device());
}

Device& current_device() { return current_stream()->device(); }

std::shared_ptr<Stream> stream_on(Device& device, uint64_t named) {
  if (named == 0 && own_thread().selected_stream == 0) return default_of(device);
  auto stream = current_stream(named);
  if (&stream->device() == &device) return stream;
  // Work that went to another stream would silently be left out of the graph.
  if (named == 0 && !stream->recording()) return default_of(device);
  fail(KP_ARGUMENT_ERROR, "the work belongs to {}, and the {} to {}", device.id(),
       stream->recording() ? "graph" : "stream", stream->device().id());
}

Stream& start_first_device() {
  waits::before_blocking();
  return first_device().default_stream();
}

Stream& stream_elsewhere(Device& device, uint64_t named) { return *stream_on(device, named); }

}  // namespace kp
