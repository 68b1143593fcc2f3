#include "device/cpu/grid.hpp"

#include <algorithm>

namespace kp {

Grid::Grid(const kp_launch& launch, kp_cpu_threads threads, const void* arguments)
    : launch_(launch),
      threads_(threads),
      arguments_(arguments),
      blocks_(uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2]),
      batch_(std::max<uint64_t>(1, blocks_ / (64 * WorkerPool::cores()))) {}

void Grid::run(WorkerPool& pool) {
  pool.run(*this, std::min<uint64_t>(blocks_, WorkerPool::cores()) - 1);
}

void Grid::work() noexcept {
  kp_cpu_block block{&launch_, arguments_, {}};
  for (uint64_t first = 0; (first = next_block_.fetch_add(batch_)) < blocks_;) {
    for (uint64_t index = first; index < std::min(blocks_, first + batch_); ++index) {
      block.index[0] = static_cast<uint32_t>(index % launch_.grid[0]);
      block.index[1] = static_cast<uint32_t>(index / launch_.grid[0] % launch_.grid[1]);
      block.index[2] = static_cast<uint32_t>(index / launch_.grid[0] / launch_.grid[1]);
      threads_(&block);
    }
  }
}

}  // namespace kp
