#pragma once

#include "backends/cpu/engine/check/reporter.hpp"

namespace kp::engine {

/// Finds a `__syncthreads` that some of its block's threads go around. Those that return before it
/// do not count, since a barrier does not wait for them.
class BarrierUse {
 public:
  explicit BarrierUse(Reporter& reporter) : tile_(reporter.tile), reporter_(reporter) {}

  void restart();
  /// The active threads come to a barrier.
  void arrive(const Site& site);
  /// They come to a place that has work after it.
  void pass_by(const Site& site) {
    if (open_ != 0) suspect(site);
  }
  /// They skip the rest of the kernel, by an `if` and not by a `return`.
  void skip_to_end(const Site& site);
  void complete(uint32_t block);

 private:
  struct Visit {
    const Site* site = nullptr;
    const Frame* frame = nullptr;
    uint32_t context = 0;
    uint32_t lane = 0;
  };

  void suspect(const Site& site);
  void report(const Visit& waiting, const Visit& other, const LaneMask& lanes, const char* summary,
              const char* action);
  [[nodiscard]] LaneMask in_block(const LaneMask& lanes, uint32_t block) const;

  Tile& tile_;
  Reporter& reporter_;
  uint32_t open_ = 0;                     ///< a bit for each block that has threads at a barrier
  std::array<Visit, max_warps> waiting_;  ///< by block, and so are the next two
  std::array<Visit, max_warps> passing_;
  std::array<Visit, max_warps> skipping_;
  LaneMask waiters_;
  LaneMask passers_;
  LaneMask skippers_;
};

}  // namespace kp::engine
