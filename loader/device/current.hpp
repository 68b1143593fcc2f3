#pragma once

#include "device/borrowing.hpp"
#include "device/selection.hpp"

/// Which stream, and so which device, a call uses.
namespace kp {

/// The stream that `named` names, or else the thread's current one.
std::shared_ptr<Stream> current_stream(uint64_t named = 0);
Device& current_device();

/// The stream for work that belongs to `device`. Fails if `named` is of another.
std::shared_ptr<Stream> stream_on(Device& device, uint64_t named = 0);

/// The rare ways of borrow_stream.
Stream& start_first_device();
Stream& stream_elsewhere(Device& device, uint64_t named);

/// For a launch: the same as stream_on, or with no device as current_stream. It does not ask
/// whether the GPU has been reset, which a launch finds out anyway.
inline Stream& borrow_stream(Borrowing& borrowing, uint64_t named, Device* device = nullptr) {
  if (const uint64_t handle = named != 0 ? named : own_thread().selected_stream; handle != 0) {
    auto& stream = borrowing.get<Stream>(handle);
    return !device || &stream.device() == device ? stream : stream_elsewhere(*device, named);
  }
  Device* known = device ? device : started_device.load(std::memory_order_acquire);
  return usually(known) ? known->default_stream() : start_first_device();
}

}  // namespace kp
