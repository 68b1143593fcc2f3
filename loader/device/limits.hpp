#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace kp {

using Size3 = std::array<uint32_t, 3>;

/// The most that one kernel can ask of one device. The defaults are those of every CUDA GPU,
/// but for shared memory and clusters, where they are those of the largest.
struct Limits {
  static constexpr uint32_t device_threads = 1024;
  static constexpr Size3 block{1024, 1024, 64};
  static constexpr Size3 grid{2147483647, 65535, 65535};

  uint32_t threads = device_threads;  ///< in a block of this kernel
  uint32_t launch_bounds = 0;         ///< 0 if it declares none
  uint32_t registers = 0;             ///< for each thread; 0 on the CPU
  uint32_t static_shared = 0;
  uint32_t shared = 227 * 1024;  ///< static and dynamic together
  uint32_t cluster = 8;          ///< blocks; 0 on a GPU that has no clusters
};

/// The limits that a library states, which hold on any device.
inline Limits declared_limits(uint32_t launch_bounds, uint32_t static_shared) {
  Limits limits;
  limits.launch_bounds = launch_bounds;
  if (launch_bounds != 0) limits.threads = std::min(limits.threads, launch_bounds);
  limits.static_shared = static_shared;
  return limits;
}

}  // namespace kp
