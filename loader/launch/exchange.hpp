#pragma once

#include <forward_list>

#include "device/device.hpp"
#include "memory/dlpack_types.hpp"

namespace kp {

/// An interpreter's lock, which a launch may have given up.
struct InterpreterLock {
  /// Python may end the thread in here, so no destructor or handler may be on the way out.
  void restore() const {
    if (relock) relock(state);
  }

  void (*relock)(void*) = nullptr;
  void* state = nullptr;
};

/// The arrays of a packed launch as tensors, through DLPack's C exchange API. Where that fails, it
/// throws WouldBlock.
class Exchange {
 public:
  /// `named` is the launch's stream, which must not have been chosen.
  Exchange(const kp_array_source& source, kp_stream named, InterpreterLock& lock);

  /// The library's current cudaStream_t.
  [[nodiscard]] void* stream() const;
  /// Gives the tensor of the array that a "buffer" slot holds, or a kp_buffer as it is.
  [[nodiscard]] kp_value decode(const kp_value& slot);
  /// Comes after the last use of the API, and of the tensors' shapes.
  void unlock();

 private:
  const kp_array_source& source_;
  Device* device_;
  InterpreterLock& lock_;
  std::forward_list<std::pair<dlpack::Tensor, kp_tensor>> tensors_;
};

}  // namespace kp
