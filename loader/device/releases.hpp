#pragma once

#include "device/device.hpp"

/// Things to let go of once queued work is done. They are let go on the host's own threads, at the
/// end of later calls, where no lock is held.
namespace kp::releases {

/// A null event is done already. Calls no CUDA function.
void after(std::shared_ptr<Event> event, std::function<void()> release);

/// For what Kernport cannot follow the uses of: waits for all the work that the device has.
void after_all(Device& device, size_t bytes, std::function<void()> release);

/// Runs those that are due. Those of after_all come due when the device has been waited for.
void run_due() noexcept;

/// Before an allocation: the same, and if much is held up, marks the devices' work to bring it due.
/// That is kept rare because it would ruin a capture that another library has under way.
void make_room() noexcept;
/// The same, however little is held up.
void bring_due() noexcept;

}  // namespace kp::releases
