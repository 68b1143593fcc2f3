#include "device/current.hpp"

#include "device/selection.hpp"
#include "support/borrowing.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

/// A default stream lasts for ever, so it needs no count.
std::shared_ptr<Stream> default_of(Device& device) { return uncounted(&device.default_stream()); }

}  // namespace

uint64_t& selected_stream() {
  thread_local uint64_t handle = 0;
  return handle;
}

std::shared_ptr<Stream> current_stream(uint64_t named) {
  const uint64_t handle = named != 0 ? named : selected_stream();
  return handle != 0 ? handles::get<Stream>(handle) : default_of(first_device());
}

std::shared_ptr<Stream> launch_stream(uint64_t named) {
  Device* first = named == 0 && selected_stream() == 0 ? started_device() : nullptr;
  return first ? default_of(*first) : current_stream(named);
}

Device& current_device() { return current_stream()->device(); }

std::shared_ptr<Stream> stream_on(Device& device, uint64_t named) {
  if (named == 0 && selected_stream() == 0) return default_of(device);
  auto stream = current_stream(named);
  if (&stream->device() == &device) return stream;
  // Work that went to another stream would silently be left out of the graph.
  if (named == 0 && !stream->recording()) return default_of(device);
  fail(KP_ARGUMENT_ERROR, "the work belongs to {}, and the {} to {}", device.id(),
       stream->recording() ? "graph" : "stream", stream->device().id());
}

}  // namespace kp
