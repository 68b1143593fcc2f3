#pragma once

#include <map>

#include "backends/cpu/engine/check/instruments.hpp"
#include "backends/cpu/engine/check/releases.hpp"
#include "backends/cpu/engine/check/stamp.hpp"
#include "backends/cpu/engine/check/toolkit_barriers.hpp"

namespace kp::engine {

/// Numbers a launch's threads, with the block in the high bits.
struct ThreadNumbers {
  [[nodiscard]] uint64_t block_of(uint64_t thread) const { return thread >> bits; }
  [[nodiscard]] uint32_t in_block(uint64_t thread) const {
    return static_cast<uint32_t>(thread) & ((1U << bits) - 1);
  }
  [[nodiscard]] uint64_t of(const Tile& tile, uint32_t lane) const {
    const uint32_t block = tile.block_of(lane / warp_size);
    return ((tile.first_block() + block) << bits) + (lane - block * tile.block_warps * warp_size);
  }
  [[nodiscard]] int64_t block_span() const { return int64_t{1} << bits; }
  [[nodiscard]] uint32_t distance(uint64_t a, uint64_t b) const {
    return thread_distance(a ^ b, block_span());
  }

  uint32_t bits;
};

/// What happens before each of a tile's threads, by CUDA's memory model.
///
/// An access has its tile's time, which goes up at each synchronisation. Barriers only raise a
/// floor for their block or warp, and vector clocks carry what comes through atomics.
class Order {
 public:
  Order(Tile& tile, ThreadNumbers numbers, Releases& releases)
      : tile_(tile), numbers_(numbers), releases_(releases) {}

  void restart();
  /// The time of an access that is being made.
  uint32_t stamp_time() {
    is_used_ = true;
    return now_;
  }
  [[nodiscard]] uint64_t thread(uint32_t lane) const {
    return first_threads_[lane / warp_size] + lane % warp_size;
  }
  /// Whether what a thread did at that time happens before what this lane does now.
  [[nodiscard]] bool precedes(uint64_t other, uint32_t time, uint32_t lane) const {
    const uint64_t differing = other ^ thread(lane);
    const WarpState& warp = warps_[lane / warp_size];
    return differing == 0 ||
           (numbers_.block_of(differing) == 0 &&
            time < (differing < warp_size ? warp.floor : warp.block_floor)) ||
           precedes_rarely(other, time, lane);
  }
  /// The times before which all of the warp's block, and all of the warp, come before it.
  [[nodiscard]] std::pair<uint32_t, uint32_t> floors(uint32_t warp) const {
    return {warps_[warp].block_floor, warps_[warp].floor};
  }
  /// Whether the lane knows of more than its warp's barriers tell.
  [[nodiscard]] bool knows_more(uint32_t warp) const { return ((informed_ >> warp) & 1U) != 0; }

  void sync_block(uint32_t block);
  void sync_warp(uint32_t warp, uint32_t lanes);
  /// For a barrier that only some of a block's warps use.
  void arrive(uint32_t warp, uint32_t barrier);
  void pass(uint32_t barrier, uint32_t warps);

  void fence(const LaneMask& lanes, bool is_block_scoped);
  [[nodiscard]] bool has_fenced() const { return has_fenced_; }
  /// For a strong write to a generic address: it passes on what fences have made visible, and with
  /// `site.releases`, all that the lane knows. Says whether the lane has only arrived at a barrier,
  /// and so acquires nothing yet.
  bool release(uint32_t lane, uint64_t address, const Site& site);
  void acquire(uint32_t lane, uint64_t address);
  /// Passes on the arrivals at an mbarrier of the lane's block.
  void complete_phase(uint32_t lane, uint64_t address);
  [[nodiscard]] bool has_block_releases() const { return !block_releases_.empty(); }

 private:
  enum Scope : uint8_t { block_scope, device_scope };

  /// What a thread's last fence made visible: `others`, and its own accesses before `time`.
  struct Fence {
    bool operator==(const Fence&) const = default;

    Clock others;
    uint32_t time = 0;
  };
  struct LaneState {
    bool operator==(const LaneState&) const = default;

    Clock known;
    std::array<Fence, 2> fences;
  };
  struct WarpState {
    uint32_t floor = 0;  ///< never below `block_floor`
    uint32_t block_floor = 0;
    bool has_parts = false;  ///< whether `seen` is in use
    bool has_lane_states = false;
    std::optional<LaneState> common;  ///< of all its lanes, unless they have their own
  };
  struct BlockState {
    [[nodiscard]] LaneState for_a_lane() const {
      return {known, {Fence{fenced[block_scope]}, Fence{fenced[device_scope]}}};
    }

    Clock known;
    std::array<Clock, 2> fenced;
  };
  /// For each lane, the time of its last `__syncwarp` with each other, or through others.
  using Seen = std::array<std::array<uint32_t, warp_size>, warp_size>;

  uint32_t tick() { return now_ += std::exchange(is_used_, false) ? 1 : 0; }
  [[nodiscard]] bool precedes_rarely(uint64_t other, uint32_t time, uint32_t lane) const;
  [[nodiscard]] uint32_t time_in(const Clock& clock, uint64_t other) const;
  /// Null if the lane has neither acquired nor fenced.
  [[nodiscard]] const LaneState* find_state(uint32_t lane) const;
  LaneState& state_of(uint32_t lane);
  void set_states(uint32_t warp, uint32_t lanes, const LaneState& state);
  void forget_states(uint32_t warp);
  /// Without the lane's own accesses.
  Clock known_to(uint32_t lane);
  Clock fenced_by(uint32_t lane, Scope scope);
  BlockState pooled(uint32_t warp, uint32_t lanes);
  void learn(uint32_t lane, const Clock& clock);
  Released& in_block(uint32_t lane, uint64_t address) {
    return block_releases_[{tile_.block_of(lane / warp_size), address}];
  }
  void write_group_barrier(uint32_t lane, const GroupBarrier& barrier, const Clock& clock);
  void read_group_barrier(uint32_t lane, const GroupBarrier& barrier);

  Tile& tile_;
  const ThreadNumbers numbers_;
  Releases& releases_;
  uint32_t now_ = 1;
  bool is_used_ = false;
  bool has_fenced_ = false;
  uint32_t informed_ = 0;
  std::array<uint64_t, max_warps> first_threads_{};
  std::array<WarpState, max_warps> warps_;
  std::array<BlockState, max_warps> blocks_;
  std::vector<LaneState> lanes_;
  std::vector<Seen> seen_;
  std::map<std::pair<uint32_t, uint64_t>, Released> block_releases_;  ///< by block and address
  uint32_t at_group_barriers_ = 0;  ///< the warps that wait at one
  std::map<uint32_t, BlockState> barriers_;
  /// The last result of known_to(), which the next lane is likely to share.
  struct {
    std::tuple<uint32_t, uint32_t, uint32_t, Clock, Clock> from;
    Clock clock;
  } last_known_;
};

}  // namespace kp::engine
