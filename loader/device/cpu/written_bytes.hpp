#pragma once

#include <atomic>

namespace kp {

/// Set for good once KERNPORT_CHECK has been in force. The engine may then hold bytes of any buffer
/// as unwritten, so whatever writes on the CPU device must tell it.
inline std::atomic<bool> follows_written_bytes{false};

}  // namespace kp
