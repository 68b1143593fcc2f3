#pragma once

#include "device/device.hpp"
#include "model/type.hpp"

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

/// Another library's arrays as the arguments of one launch on a GPU, through DLPack's C exchange
/// API. That library reuses their memory in the order of its stream, so nothing need be kept.
///
/// It decodes only a dense array on the device, of just the numbers that its pointer takes. For
/// anything else it throws WouldBlock, and the binding then makes buffers of the arrays.
class Exchange {
 public:
  /// `named` is the launch's stream, which must not have been chosen.
  Exchange(const kp_array_source& source, kp_stream named, InterpreterLock& lock);

  /// The library's current stream.
  [[nodiscard]] Stream& stream() const;
  /// Gives the address of the array that a "buffer" slot holds, or a kp_buffer as it is.
  [[nodiscard]] kp_value decode(const kp_value& slot, const Type& pointer) const;
  /// Comes after the last use of the API.
  void unlock();

 private:
  const kp_array_source& source_;
  Device* device_;
  InterpreterLock& lock_;
};

}  // namespace kp
