#pragma once

#include "backends/cpu/engine/elementwise.hpp"

namespace kp::engine::units {

template <class T>
using PerLane = std::array<T, warp_size>;

/// Gives each lane a value, in a loop that can be vectorised. `function` may read the lane's old
/// one.
template <class T, class Function>
void set_lanes(PerLane<T>& all, Function function) {
  KP_INDEPENDENT_LANES
  for (size_t lane = 0; lane < warp_size; ++lane) all[lane] = function(lane);
}

template <class Function>
auto per_lane(Function function) {
  PerLane<decltype(function(size_t{}))> all;
  set_lanes(all, function);
  return all;
}

/// A bit for each lane that passes.
template <class Test>
uint32_t lanes_where(Test test) {
  uint32_t found = 0;
  for (size_t lane = 0; lane < warp_size; ++lane)
    found |= lanes::bits[lane] & (0U - static_cast<uint32_t>(test(lane)));
  return found;
}

template <class From, class To>
void copy_lanes(const PerLane<From>& from, uint32_t lanes, PerLane<To>& to) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const auto lane = static_cast<size_t>(std::countr_zero(lanes));
    to[lane] = from[lane];
  }
}

}  // namespace kp::engine::units
