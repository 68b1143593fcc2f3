#include "backends/cpu/fibers/block_runner.hpp"

#include <fmt/format.h>

#include <bit>

#include "support/thread_owned.hpp"

namespace kp {
namespace {

template <class Index>
void unflatten(Index linear, const uint32_t (&sizes)[3], uint32_t (&out)[3]) {
  if (linear < sizes[0]) {
    out[0] = static_cast<uint32_t>(linear);
    out[1] = out[2] = 0;
    return;
  }
  out[0] = static_cast<uint32_t>(linear % sizes[0]);
  out[1] = static_cast<uint32_t>(linear / sizes[0] % sizes[1]);
  out[2] = static_cast<uint32_t>(linear / sizes[0] / sizes[1]);
}

}  // namespace

BlockRunner& BlockRunner::of_this_thread() {
  static const ThreadOwned<BlockRunner> runners;
  return *runners;
}

BlockRunner::BlockRunner()
    : kp_cpu_block{}, fibers_([](Turn turn) {
        Fibers::finish(turn);
        of_this_thread().fiber_main();
      }) {
  shared = shared_memory_.data();
  ready_.fill(fibers_.home());
}

void BlockRunner::run(Grid& grid) {
  grid_ = &grid;
  launch = &grid.launch();
  arguments = grid.arguments();
  size_ = launch->block[0] * launch->block[1] * launch->block[2];
  blocks_ = {};
  if (!start_block()) return;
  Fiber* first = fibers_.take();
  if (!first) throw std::bad_alloc();
  Fibers::finish(fibers_.pass_to(first));
  if (!grid.faulted()) return;
  fibers_.abandon_all();
  ready_.fill(fibers_.home());
}

bool BlockRunner::start_block() {
  if (blocks_.first == blocks_.end) blocks_ = grid_->claim();
  if (blocks_.first == blocks_.end || grid_->faulted()) return false;
  unflatten(blocks_.first++, launch->grid, index);
  single = 0;
  ready_begin_ = ready_end_ = 0;
  return true;
}

void BlockRunner::fiber_main() {
  while (true) {
    const bool started_alone = single != 0;
    const uint32_t id = started_alone ? unstarted_++ : 0;
    if (started_alone) unflatten(id, launch->block, thread);
    grid_->threads()(this);
    if (single != 0) end_thread(started_alone ? id : first_paused_);
    fibers_.mark_idle();
    Fibers::finish(run_others());
  }
}

/// `id` is the first thread to pause, so all before it have returned.
void BlockRunner::give_each_thread_a_fiber(uint32_t id) {
  single = 1;
  first_paused_ = id;
  unstarted_ = id + 1;
  live_ = size_ - id;
  at_barrier_ = votes_ = yields_ = spins_ = 0;
  barrier_is_grids_ = false;
  const auto lanes_below = [](uint32_t end, uint32_t first) {
    return end <= first ? 0U : end - first >= warp_size ? ~0U : (1U << (end - first)) - 1;
  };
  for (uint32_t first = 0; first < size_; first += warp_size) {
    warps_[first / warp_size] = {lanes_below(size_, first) & ~lanes_below(id, first), 0, 0};
  }
}

void BlockRunner::end_thread(uint32_t id) {
  Warp& warp = warps_[id / warp_size];
  warp.alive &= ~(1U << id % warp_size);
  for (uint32_t lanes = warp.meeting; (lanes &= warp.meeting) != 0; lanes &= lanes - 1) {
    try_meeting(id - id % warp_size + static_cast<uint32_t>(std::countr_zero(lanes)));
  }
  --live_;
  if (live_ > 0 && at_barrier_ == live_) open_barrier();
}

/// Called when no paused thread is ready.
Fiber* BlockRunner::find_work() {
  if (single != 0 && live_ > 0) {
    if (unstarted_ < size_) return new_thread();
    if (!release_converging()) report_deadlock();
    return ready_[ready_begin_++ % max_threads];
  }
  if ((launch->flags & KP_LAUNCH_GRID_SYNC) != 0) grid_->leave();
  return start_block() ? new_thread() : fibers_.home();
}

Fiber* BlockRunner::new_thread() {
  Fiber* fiber = fibers_.take();
  if (!fiber) trap(unstarted_, "there is no memory for its stack");
  return fiber;
}

void BlockRunner::trap(uint32_t id, const std::string& what) {
  unflatten(id, launch->block, thread);
  grid_->fault(fmt::format("block ({}, {}, {}), thread ({}, {}, {}): {}", index[0], index[1],
                           index[2], thread[0], thread[1], thread[2], what));
  go_home();
}

void BlockRunner::report_deadlock() {
  // A block's barrier is short only of threads that wait in their warp.
  uint32_t first = 0;
  while (warps_[first / warp_size].meeting == 0) first += warp_size;
  const Warp& warp = warps_[first / warp_size];
  const uint32_t id = first + static_cast<uint32_t>(std::countr_zero(warp.meeting));
  const uint32_t mask = waiters_[id].mask;
  trap(id,
       fmt::format(
           "a barrier can never complete: the thread waits for lanes {:#010x} of its warp, and {}",
           mask,
           (mask & warp.alive & ~warp.meeting) != 0
               ? "some of them wait for it at the block's barrier"
               : "some of them wait in another operation, or with another mask"));
}

void BlockRunner::go_home() {
  Fibers::finish(fibers_.pass_to(fibers_.home()));
  __builtin_unreachable();
}

}  // namespace kp
