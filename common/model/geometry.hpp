#pragma once

#include <kernport/kernport.h>

#include <optional>
#include <string>

#include "model/launch_limits.hpp"
#include "support/likely.hpp"

namespace kp {

struct Geometry {
  Size3 grid;
  Size3 block;
  uint32_t shared;
  bool cooperative;
  Size3 cluster{};  ///< zeros if there are none
};

/// The block that a launch of so many threads along one axis gets.
inline uint64_t block_for(uint64_t threads, const Limits& limits) {
  constexpr uint32_t usual_block = 256;
  return threads <= limits.threads ? threads : std::min(usual_block, limits.threads);
}

/// `options.shared` is not negative.
inline bool shared_fits(const kp_launch_options& options, const Limits& limits) {
  return static_cast<uint64_t>(options.shared) + limits.static_shared <= limits.shared;
}

/// Sets the axes that the extent has. False unless those are one to three, each from 1 to `most`.
inline bool narrow_within(const kp_extent& extent, const Size3& most, Size3& sizes) {
  const auto fits = [&](size_t axis) {
    sizes[axis] = static_cast<uint32_t>(extent.sizes[axis]);
    return static_cast<uint64_t>(extent.sizes[axis]) - 1 < most[axis];
  };
  return fits(0) &&
         (extent.count == 1 || (fits(1) && (extent.count == 2 || (extent.count == 3 && fits(2)))));
}

std::optional<Geometry> plan_any_geometry(const std::string& kernel,
                                          const kp_launch_options& options, const Limits& limits);

/// Works out the grid and block that `options` ask for, and checks them against the limits.
/// None if there is no thread to run.
inline std::optional<Geometry> plan_geometry(const std::string& kernel,
                                             const kp_launch_options& options,
                                             const Limits& limits) {
  // The usual launch: a grid and a block, or threads along one axis, inside the limits.
  Geometry usual{{1, 1, 1}, {1, 1, 1}, static_cast<uint32_t>(options.shared), false};
  bool fits = false;
  if (options.threads.count == 0) {
    fits = narrow_within(options.grid, Limits::grid, usual.grid) &&
           narrow_within(options.block, Limits::block, usual.block) &&
           usual.block[0] * usual.block[1] * usual.block[2] <= limits.threads;
  } else if (const int64_t total = options.threads.sizes[0];
             options.threads.count == 1 && total > 0 &&
             (options.grid.count | options.block.count) == 0) {
    const uint64_t block = block_for(static_cast<uint64_t>(total), limits);
    const uint64_t grid = static_cast<uint64_t>(total - 1) / block + 1;
    usual.grid[0] = static_cast<uint32_t>(grid);
    usual.block[0] = static_cast<uint32_t>(block);
    fits = grid <= Limits::grid[0];
  }
  const bool free =
      (limits.required.block[0] | limits.required.cluster[0]) == 0 && !limits.needs_cluster;
  if (usually(fits && free && options.cluster.count == 0 && options.flags == 0 &&
              (options.shared == 0 || (options.shared > 0 && shared_fits(options, limits)))))
    return usual;
  return plan_any_geometry(kernel, options, limits);
}

inline bool has_size(const kp_launch_options& options) {
  return (options.threads.count | options.grid.count | options.block.count) != 0;
}

}  // namespace kp
