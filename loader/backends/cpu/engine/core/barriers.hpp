#pragma once

#include "backends/cpu/engine/core/lane_mask.hpp"

namespace kp::engine {

class Tile;
struct Step;

/// The barriers of a tile's blocks. As on a GPU, they count warps, and a warp has arrived once all
/// its threads have that have not ended.
class Barriers {
 public:
  struct Votes {
    uint32_t yes = 0;
    uint32_t no = 0;
  };

  void restart();
  [[nodiscard]] bool are_idle() const { return open_ == 0 && arriving_.empty(); }
  /// Blocks those of the active threads that must wait.
  void arrive(Tile& tile, const Step& step);
  /// Completes those that waited only for threads which have ended. Says whether there were any.
  bool settle(Tile& tile);
  /// Of the last barrier that the warp has passed.
  [[nodiscard]] Votes votes(uint32_t warp) const { return warps_[warp].result; }

 private:
  static constexpr uint32_t per_block = 16;

  struct Barrier {
    uint32_t arrivals = 0;
    uint32_t expected = 0;  ///< warps; 0 for all
    uint32_t waiting = 0;   ///< a bit for each warp
    Votes votes;
  };
  struct WarpState {
    uint32_t barrier = 0;
    uint32_t expected = 0;
    bool waits = false;
    Votes result;
  };

  bool count_in(Tile& tile, uint32_t warp);
  bool complete_if_full(Tile& tile, uint32_t index);

  LaneMask arriving_;  ///< those whose warps have not all arrived
  LaneMask voted_;
  uint32_t open_ = 0;  ///< barriers with an arrival
  std::array<WarpState, max_warps> warps_;
  std::array<Barrier, size_t{max_warps} * per_block> barriers_;
};

}  // namespace kp::engine
