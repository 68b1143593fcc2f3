#pragma once

#include <kernport/kernport.h>

#include <optional>
#include <string>

#include "model/launch_limits.hpp"

namespace kp {

struct Geometry {
  Size3 grid;
  Size3 block;
  uint32_t shared;
  bool cooperative;
  Size3 cluster{};  ///< zeros if there are none
};

/// Works out the grid and block that `options` ask for, and checks them against the limits.
/// None if there is no thread to run.
std::optional<Geometry> plan_geometry(const std::string& kernel, const kp_launch_options& options,
                                      const Limits& limits);

inline bool has_size(const kp_launch_options& options) {
  return (options.threads.count | options.grid.count | options.block.count) != 0;
}

}  // namespace kp
