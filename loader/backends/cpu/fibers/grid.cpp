#include "backends/cpu/fibers/grid.hpp"

#include <algorithm>

#include "backends/cpu/fibers/block_runner.hpp"

namespace kp {

Grid::Grid(const kp_launch& sizes, kp_cpu_threads entry, const void* data, WorkerPool& pool)
    : launch_(sizes),
      threads_(entry),
      arguments_(data),
      pool_(pool),
      blocks_(uint64_t{sizes.grid[0]} * sizes.grid[1] * sizes.grid[2]),
      // Blocks that could all be resident go one by one, so that none is stuck behind another.
      batch_(blocks_ <= max_resident
                 ? 1
                 : std::max<uint64_t>(1, blocks_ / (64 * WorkerPool::cores()))) {}

std::optional<std::string> Grid::run() {
  const bool cooperative = (launch_.flags & KP_LAUNCH_GRID_SYNC) != 0;
  const uint64_t helpers =
      (cooperative ? blocks_ : std::min<uint64_t>(blocks_, WorkerPool::cores())) - 1;
  if (!pool_.run(*this, helpers, cooperative)) fault("the system refused a thread for each block");
  return fault_;
}

void Grid::work() noexcept {
  try {
    BlockRunner::of_this_thread().run(*this);
  } catch (const std::bad_alloc&) {
    fault("out of memory");
  }
}

Grid::Range Grid::claim() {
  const uint64_t first = std::min(blocks_, next_block_.fetch_add(batch_));
  return {first, std::min(blocks_, first + batch_)};
}

void Grid::start_another_block() {
  if (blocks_ <= max_resident && next_block_ < blocks_) pool_.add_helper(blocks_ - 1);
}

bool Grid::sync() {
  std::unique_lock lock(mutex_);
  const uint64_t generation = generation_;
  if (++arrived_ == blocks_) {
    arrived_ = 0;
    ++generation_;
    changed_.notify_all();
  }
  changed_.wait(lock, [&] { return generation_ != generation || any_left_ || faulted(); });
  return generation_ != generation;
}

void Grid::leave() {
  const std::scoped_lock guard(mutex_);
  any_left_ = true;
  changed_.notify_all();
}

void Grid::fault(std::string message) {
  const std::scoped_lock guard(mutex_);
  if (!fault_) fault_ = std::move(message);
  faulted_ = true;
  changed_.notify_all();
}

}  // namespace kp
