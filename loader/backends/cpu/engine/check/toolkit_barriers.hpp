#pragma once

#include "backends/cpu/engine/check/instruments.hpp"
#include "backends/cpu/engine/core/tile.hpp"

/// Recognises the barriers that the toolkit's headers make of atomics. Addresses are generic.
namespace kp::engine {

/// If the lane is about to arrive at the grid's barrier, or at a `cuda::barrier` that is no
/// mbarrier: the word whose top bit flips with each phase. Otherwise null.
uint32_t* phase_word_of(Tile& tile, const Site& site, uint32_t lane, uint64_t address);

/// The barrier of a cooperative group of several warps. Groups of one size share a word of the
/// system's shared memory. Each warp sets its own bit there, and the last one clears the group's.
struct GroupBarrier {
  /// None if the address is of no such word.
  static std::optional<GroupBarrier> at(Tile& tile, uint32_t lane, uint64_t address);

  /// Tells the groups of a block apart, and is the address of no other word.
  uint64_t key;
  bool has_own_bit;  ///< whether the lane's warp is marked as arrived
};

}  // namespace kp::engine
