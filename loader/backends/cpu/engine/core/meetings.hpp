#pragma once

#include <string>

#include "backends/cpu/engine/core/lane_mask.hpp"

namespace kp::engine {

class Tile;
struct Step;

/// Lanes that wait for others of their warp, at a shuffle, a vote or a `__syncwarp`. Usually those
/// come to the same step, but any step of the same kind will do.
class Meetings {
 public:
  void restart() { waiting_ = answered_ = {}; }
  [[nodiscard]] bool are_idle() const { return waiting_.empty() && answered_.empty(); }
  [[nodiscard]] bool has(uint32_t lane) const { return waiting_.has(lane); }
  /// Of a lane that waits, when no thread can move.
  [[nodiscard]] std::string why_stuck(uint32_t lane) const;
  const Step* attend(Tile& tile, const Step* step);
  /// Answers those whose members all wait, at whichever steps, or have ended. Says whether there
  /// were any.
  bool settle(Tile& tile);

 private:
  using Column = std::array<uint32_t, max_lanes>;

  /// Those of the active lanes that have a member which is elsewhere, or has another mask.
  static LaneMask incomplete(Tile& tile, const Step& step);
  static void answer_together(Tile& tile, const Step& step);
  void wait(Tile& tile, const Step& step, const LaneMask& lanes);
  const Step* take_answers(Tile& tile, const Step* step);
  bool settle_warp(Tile& tile, uint32_t warp);

  LaneMask waiting_;
  LaneMask answered_;
  std::array<const void*, max_lanes> kinds_;
  std::array<Column, 4> given_;  ///< a, b, c and the members
  Column answers_;
  std::array<uint32_t, max_warps> predicates_;
};

}  // namespace kp::engine
