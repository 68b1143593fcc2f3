#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <thread>

#include "device/cpu/block_runner.hpp"

namespace kp {
namespace {

/// Calls visit(lane) for each set bit.
template <class Visit>
void for_each_lane(uint32_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<uint32_t>(std::countr_zero(lanes)));
}

}  // namespace

void BlockRunner::provide(kp_host& host) {
  static constexpr auto self = [](kp_cpu_block* block) { return static_cast<BlockRunner*>(block); };
  host.sync_block = [](kp_cpu_block* block, uint32_t id, uint32_t vote) {
    return self(block)->sync_block(id, vote);
  };
  host.sync_grid = [](kp_cpu_block* block, uint32_t id) { self(block)->sync_grid(id); };
  host.sync_warp = [](kp_cpu_block* block, uint32_t id, uint32_t mask, kp_cpu_combine combine,
                      void* record) { self(block)->sync_warp(id, mask, combine, record); };
  host.converge = [](kp_cpu_block* block, uint32_t id, uint64_t site) {
    return self(block)->converge(id, site);
  };
  host.yield = [](kp_cpu_block* block, uint32_t id, uint32_t waiting) {
    self(block)->yield(id, waiting != 0);
  };
  host.trap = [](kp_cpu_block* block, uint32_t id, const char* message) {
    self(block)->trap(id, message);
  };
}

inline uint32_t BlockRunner::sync_block(uint32_t id, uint32_t vote) {
  pause(id);
  votes_ += vote;
  barrier_[at_barrier_++] = fibers_.current();
  if (at_barrier_ == live_) open_barrier();
  run_others();
  return last_votes_;
}

void BlockRunner::sync_grid(uint32_t id) {
  if ((launch->flags & KP_LAUNCH_GRID_SYNC) == 0) {
    trap(id, "it synchronises the grid, so launch it with the cooperative option");
  }
  pause(id);
  barrier_is_grids_ = true;
  barrier_thread_ = id;
  sync_block(id, 0);
}

void BlockRunner::open_barrier() {
  if (std::exchange(barrier_is_grids_, false) && !grid_->sync()) {
    trap(barrier_thread_, "the grid's barrier can never complete: another block has ended");
  }
  last_votes_ = std::exchange(votes_, 0);
  // Every live thread is here, so none is ready.
  std::copy_n(barrier_.begin(), at_barrier_, ready_.begin());
  ready_begin_ = 0;
  ready_end_ = std::exchange(at_barrier_, 0);
}

void BlockRunner::sync_warp(uint32_t id, uint32_t mask, kp_cpu_combine combine, void* record) {
  const uint32_t bit = 1U << id % warp_size;
  if ((mask & bit) == 0) {
    trap(id, fmt::format("its own lane is not in the mask, {:#010x}, of a warp operation", mask));
  }
  pause(id);
  waiters_[id] = {fibers_.current(), combine, mask, 0};
  records_[id] = record;
  warps_[id / warp_size].meeting |= bit;
  try_meeting(id);
  run_others();
}

void BlockRunner::try_meeting(uint32_t id) {
  const uint32_t first = id - id % warp_size;
  Warp& warp = warps_[id / warp_size];
  const Waiter& own = waiters_[id];
  const uint32_t lanes = own.mask & warp.alive;
  bool complete = (lanes & ~warp.meeting) == 0;
  if (!complete) return;
  for_each_lane(lanes, [&](uint32_t lane) {
    const Waiter& other = waiters_[first + lane];
    complete = complete && (other.mask & warp.alive) == lanes && other.combine == own.combine;
  });
  if (!complete) return;
  if (own.combine) own.combine(&records_[first], lanes);
  warp.meeting &= ~lanes;
  for_each_lane(lanes, [&](uint32_t lane) { make_ready(waiters_[first + lane].fiber); });
}

/// The thread waits until no other can move, so every lane that can come here has.
uint32_t BlockRunner::converge(uint32_t id, uint64_t site) {
  pause(id);
  waiters_[id] = {fibers_.current(), nullptr, 0, site};
  warps_[id / warp_size].converging |= 1U << id % warp_size;
  run_others();
  return waiters_[id].mask;
}

bool BlockRunner::release_converging() {
  bool any = false;
  for (uint32_t first = 0; first < size_; first += warp_size) {
    Warp& warp = warps_[first / warp_size];
    Waiter* lanes = &waiters_[first];
    uint64_t site = UINT64_MAX;
    uint32_t together = 0;
    for_each_lane(warp.converging, [&](uint32_t lane) { site = std::min(site, lanes[lane].site); });
    for_each_lane(warp.converging,
                  [&](uint32_t lane) { together |= uint32_t{lanes[lane].site == site} << lane; });
    for_each_lane(together, [&](uint32_t lane) {
      lanes[lane].mask = together;
      make_ready(lanes[lane].fiber);
    });
    warp.converging &= ~together;
    any = any || together != 0;
  }
  return any;
}

void BlockRunner::yield(uint32_t id, bool waiting) {
  using namespace std::chrono_literals;
  constexpr uint32_t spins_between_looks = 256;
  if (grid_->faulted()) go_home();
  pause(id);
  if (++yields_ % (16 * max_threads) == 0) release_converging();
  if (waiting && ++spins_ % spins_between_looks == 0) {
    const auto now = std::chrono::steady_clock::now();
    if (spins_ == spins_between_looks) spinning_since_ = now;
    if (now - spinning_since_ > 10ms) {
      grid_->start_another_block();
      spinning_since_ = now;
    }
    std::this_thread::yield();
  }
  make_ready(fibers_.current());
  if (unstarted_ < size_) {
    fibers_.switch_to(new_thread());
  } else {
    run_others();
  }
}

}  // namespace kp
