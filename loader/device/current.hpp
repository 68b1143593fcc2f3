#pragma once

#include "device/borrowing.hpp"
#include "device/device.hpp"

/// Which stream, and so which device, a call uses.
namespace kp {

/// The handle that the thread has selected, or 0.
uint64_t& selected_stream();

/// The stream that `named` names, or else the thread's current one.
std::shared_ptr<Stream> current_stream(uint64_t named = 0);
Device& current_device();

/// The stream for work that belongs to `device`. Fails if `named` is of another.
std::shared_ptr<Stream> stream_on(Device& device, uint64_t named = 0);

/// For a launch: the same as stream_on, or with no device as current_stream. It does not ask
/// whether the GPU has been reset, which a launch finds out anyway.
Stream& borrow_stream(Borrowing& borrowing, uint64_t named, Device* device = nullptr);

}  // namespace kp
