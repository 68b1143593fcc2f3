#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "backends/cpu/engine/core/lane_mask.hpp"
#include "backends/cpu/fibers/block_runner.hpp"

namespace kp {

using engine::each_bit;

template <auto Member, class... Arguments>
void BlockRunner::provide(kp_cpu_turn (*&entry)(kp_cpu_block*, Arguments...)) {
  // Converting the result would rule out the tail call, so the function is cast.
  static_assert(sizeof(Turn) == sizeof(kp_cpu_turn) &&
                offsetof(Turn, data) == offsetof(kp_cpu_turn, place));
  Turn (*function)(kp_cpu_block*, Arguments...) = [](kp_cpu_block* block, Arguments... arguments) {
    return (static_cast<BlockRunner*>(block)->*Member)(arguments...);
  };
  entry = reinterpret_cast<std::remove_reference_t<decltype(entry)>>(
      reinterpret_cast<void (*)()>(function));
}

void BlockRunner::provide(kp_host& host) {
  provide<&BlockRunner::sync_block>(host.sync_block);
  provide<&BlockRunner::sync_grid>(host.sync_grid);
  provide<&BlockRunner::sync_warp>(host.sync_warp);
  provide<&BlockRunner::converge>(host.converge);
  provide<&BlockRunner::yield>(host.yield);
  host.trap = [](kp_cpu_block* block, uint32_t id, const char* message) {
    static_cast<BlockRunner*>(block)->trap(id, message);
  };
}

Turn BlockRunner::sync_block(uint32_t id, uint32_t vote) {
  pause(id);
  if (vote != 0) [[unlikely]]
    votes_ += vote;
  barrier_[at_barrier_++] = fibers_.current();
  if (at_barrier_ == live_) [[unlikely]]
    open_barrier();
  return run_others();
}

Turn BlockRunner::sync_grid(uint32_t id) {
  if ((launch->flags & KP_LAUNCH_GRID_SYNC) == 0) {
    trap(id, "it synchronises the grid, so launch it with the cooperative option");
  }
  pause(id);
  barrier_is_grids_ = true;
  barrier_thread_ = id;
  return sync_block(id, 0);
}

void BlockRunner::open_barrier() {
  if (std::exchange(barrier_is_grids_, false) && !grid_->sync()) {
    trap(barrier_thread_, "the grid's barrier can never complete: another block has ended");
  }
  votes = std::exchange(votes_, 0);
  // Every live thread is here, so none is ready.
  std::copy_n(barrier_.begin(), at_barrier_, ready_.begin());
  ready_begin_ = 0;
  ready_end_ = std::exchange(at_barrier_, 0);
}

Turn BlockRunner::sync_warp(uint32_t id, uint32_t mask, kp_cpu_combine combine, void* record) {
  const uint32_t bit = 1U << id % warp_size;
  if ((mask & bit) == 0) {
    trap(id, fmt::format("its own lane is not in the mask, {:#010x}, of a warp operation", mask));
  }
  pause(id);
  waiters_[id] = {fibers_.current(), combine, mask, 0};
  records_[id] = record;
  warps_[id / warp_size].meeting |= bit;
  try_meeting(id);
  return run_others();
}

void BlockRunner::try_meeting(uint32_t id) {
  const uint32_t first = id - id % warp_size;
  Warp& warp = warps_[id / warp_size];
  const Waiter& own = waiters_[id];
  const uint32_t lanes = own.mask & warp.alive;
  bool complete = (lanes & ~warp.meeting) == 0;
  if (!complete) return;
  each_bit(lanes, [&](uint32_t lane) {
    const Waiter& other = waiters_[first + lane];
    complete = complete && (other.mask & warp.alive) == lanes && other.combine == own.combine;
  });
  if (!complete) return;
  if (own.combine) own.combine(&records_[first], lanes);
  warp.meeting &= ~lanes;
  each_bit(lanes, [&](uint32_t lane) { make_ready(waiters_[first + lane].fiber); });
}

/// The thread waits until no other can move, so every lane that can come here has.
Turn BlockRunner::converge(uint32_t id, uint64_t site, uint32_t* lanes) {
  pause(id);
  waiters_[id] = {fibers_.current(), nullptr, 0, site};
  warps_[id / warp_size].converging |= 1U << id % warp_size;
  records_[id] = lanes;
  return run_others();
}

bool BlockRunner::release_converging() {
  bool any = false;
  for (uint32_t first = 0; first < size_; first += warp_size) {
    Warp& warp = warps_[first / warp_size];
    Waiter* lanes = &waiters_[first];
    uint64_t site = UINT64_MAX;
    uint32_t together = 0;
    each_bit(warp.converging, [&](uint32_t lane) { site = std::min(site, lanes[lane].site); });
    each_bit(warp.converging,
             [&](uint32_t lane) { together |= uint32_t{lanes[lane].site == site} << lane; });
    each_bit(together, [&](uint32_t lane) {
      *static_cast<uint32_t*>(records_[first + lane]) = together;
      make_ready(lanes[lane].fiber);
    });
    warp.converging &= ~together;
    any = any || together != 0;
  }
  return any;
}

Turn BlockRunner::yield(uint32_t id, uint32_t waiting) {
  using namespace std::chrono_literals;
  constexpr uint32_t spins_between_looks = 256;
  if (grid_->faulted()) go_home();
  pause(id);
  if (++yields_ % (16 * max_threads) == 0) release_converging();
  if (waiting != 0 && ++spins_ % spins_between_looks == 0) {
    const auto now = std::chrono::steady_clock::now();
    if (spins_ == spins_between_looks) spinning_since_ = now;
    if (now - spinning_since_ > 10ms) {
      grid_->start_another_block();
      spinning_since_ = now;
    }
    std::this_thread::yield();
  }
  make_ready(fibers_.current());
  if (unstarted_ < size_) return fibers_.pass_to(new_thread());
  return run_others();
}

}  // namespace kp
