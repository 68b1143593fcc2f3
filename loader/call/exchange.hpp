#pragma once

#include "device/device.hpp"
#include "types/type.hpp"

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
class Exchange {
 public:
  Exchange(const kp_array_source& source, Device& device, InterpreterLock& lock)
      : source_(source), device_(device), lock_(lock) {}

  /// The library's current stream; null if that cannot be had.
  [[nodiscard]] Stream* stream() const;
  /// Where an array starts. 0 unless it is on the device, row-major, not empty and of real numbers
  /// that a pointer to `target` takes.
  [[nodiscard]] uint64_t address(uint64_t object, const Type& target) const;
  /// Comes after the last use of the API.
  void unlock();

 private:
  const kp_array_source& source_;
  Device& device_;
  InterpreterLock& lock_;
};

}  // namespace kp
