#pragma once

#include <unistd.h>

#include <chrono>

namespace kp {

/// Sleeps until a signal comes, or for so long. std::this_thread::sleep_for starts again after each
/// signal, and never ends under the flood of them with which Ruby interrupts a thread.
inline void nap(std::chrono::microseconds most) { usleep(static_cast<useconds_t>(most.count())); }

}  // namespace kp
