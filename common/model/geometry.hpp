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

std::optional<Geometry> plan_any_geometry(const std::string& kernel,
                                          const kp_launch_options& options, const Limits& limits);

/// Works out the grid and block that `options` ask for, and checks them against the limits.
/// None if there is no thread to run.
inline std::optional<Geometry> plan_geometry(const std::string& kernel,
                                             const kp_launch_options& options,
                                             const Limits& limits) {
  // The usual launch: one axis, well inside the limits.
  auto grid = static_cast<uint64_t>(options.grid.sizes[0]);
  auto block = static_cast<uint64_t>(options.block.sizes[0]);
  bool usual = options.grid.count == 1 && options.block.count == 1 && options.threads.count == 0;
  if (const int64_t total = options.threads.sizes[0];
      options.threads.count == 1 && total > 0 && (options.grid.count | options.block.count) == 0) {
    block = block_for(static_cast<uint64_t>(total), limits);
    grid = static_cast<uint64_t>(total - 1) / block + 1;
    usual = true;
  }
  const bool free =
      (limits.required.block[0] | limits.required.cluster[0]) == 0 && !limits.needs_cluster;
  if (usually(usual && free && (options.cluster.count | options.shared) == 0 &&
              options.flags == 0 && grid - 1 < Limits::grid[0] && block - 1 < limits.threads)) {
    return Geometry{
        {static_cast<uint32_t>(grid), 1, 1}, {static_cast<uint32_t>(block), 1, 1}, 0, false};
  }
  return plan_any_geometry(kernel, options, limits);
}

inline bool has_size(const kp_launch_options& options) {
  return (options.threads.count | options.grid.count | options.block.count) != 0;
}

}  // namespace kp
