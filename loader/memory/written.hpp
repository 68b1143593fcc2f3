#pragma once

#include "memory/storage.hpp"

/// What has been written in buffers, so that a check finds the use of what has not. Where that is
/// not known, a byte counts as written.
///
/// Each Storage has the range that work may have written, on any device. Under KERNPORT_CHECK, the
/// engine also follows each byte of the CPU device's buffers.
namespace kp {

/// Before any launch, fill or copy.
void note_work(std::span<const Use> uses);

/// For work whose writes the engine does not hear of, such as a kernel that is not checked.
void note_unseen_writes(std::span<const Use> uses);

/// Tells the engine which bytes are unwritten in a copy of a region on the CPU device.
void carry_written_state(const std::byte* copy, const Region& original);

}  // namespace kp
