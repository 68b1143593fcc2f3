#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace kp {

using Size3 = std::array<uint32_t, 3>;

/// The sizes that a kernel's code demands. Zeros where it leaves one to the launch.
struct RequiredSizes {
  Size3 block{};
  Size3 cluster{};
  bool grid_of_clusters = false;  ///< see KP_FUNCTION_GRID_OF_CLUSTERS
};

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
  RequiredSizes required;
  bool needs_cluster = false;   ///< it has __cluster_dims__, with or without sizes
  bool forms_clusters = false;  ///< whether the device itself follows `required.cluster`
};

/// The limits that a library states, which hold on any device.
inline Limits declared_limits(uint32_t launch_bounds, uint32_t static_shared) {
  Limits limits;
  limits.launch_bounds = launch_bounds;
  if (launch_bounds != 0) limits.threads = std::min(limits.threads, launch_bounds);
  limits.static_shared = static_shared;
  return limits;
}

/// Of each allocation, on a GPU and on the CPU device.
constexpr size_t cuda_alignment = 512;

}  // namespace kp
