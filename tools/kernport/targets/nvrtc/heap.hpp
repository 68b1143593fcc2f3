#pragma once

namespace kp {

/// Leaves huge pages free in this thread's heap, for a process that is about to open NVRTC and ends
/// after one compile. A small one would otherwise spend a sixth of its time on page faults.
void prepare_heap();

}  // namespace kp
