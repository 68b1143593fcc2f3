#include "backends/cpu/engine/core/grid.hpp"

#include <algorithm>
#include <boost/noncopyable.hpp>
#include <cfenv>
#include <chrono>
#include <cstdio>
#include <thread>

#include "backends/cpu/engine/checking.hpp"
#include "backends/cpu/engine/core/tile.hpp"
#include "support/lasting.hpp"
#include "support/spin_lock.hpp"

namespace kp::engine {
namespace {

std::atomic<uint64_t> grids_launched{0};

/// Tiles keep their memory from one launch to the next: one for each core.
class SpareTiles {
 public:
  std::unique_ptr<Tile> take() {
    const std::scoped_lock guard(lock_);
    if (tiles_.empty()) return std::make_unique<Tile>();
    std::unique_ptr<Tile> tile = std::move(tiles_.back());
    tiles_.pop_back();
    return tile;
  }

  void give_back(std::unique_ptr<Tile> tile) {
    tile->trim();
    const std::scoped_lock guard(lock_);
    if (tiles_.size() < WorkerPool::cores()) tiles_.push_back(std::move(tile));
  }

 private:
  SpinLock lock_;
  std::vector<std::unique_ptr<Tile>> tiles_;
};

/// The caller's thread may flush subnormal numbers, round otherwise or trap.
class DefaultRounding : boost::noncopyable {
 public:
  DefaultRounding() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultRounding() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

/// Runs one tile at a time. While all that it has are spinning, it starts another, since they may
/// be waiting for a block that has not begun.
class Grid::Worker {
 public:
  explicit Worker(Grid& grid) : grid_(grid), core_(grid.workers_++) {}

  void run() {
    while (!grid_.is_stopped() && (!running_.empty() || start_tile())) {
      if (advance()) {
        idle_since_.reset();
      } else {
        wait_or_start();
      }
    }
    for (auto* tiles : {&running_, &idle_}) {
      for (auto& tile : *tiles) {
        tile->last_steps.finish();
        lasting<SpareTiles>().give_back(std::move(tile));
      }
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool start_tile() {
    if (next_ == end_) {
      next_ = std::min(grid_.blocks_, grid_.next_block_.fetch_add(grid_.batch_));
      end_ = std::min(grid_.blocks_, next_ + grid_.batch_);
      if (next_ == end_) return false;
    }
    if (idle_.empty()) idle_.emplace_back(lasting<SpareTiles>().take())->prepare(grid_, core_);
    const auto count = static_cast<uint32_t>(std::min<uint64_t>(grid_.tile_blocks, end_ - next_));
    if (!running_.empty()) grid_.extra_blocks_ += grid_.tile_blocks;
    running_.push_back(std::move(idle_.back()));
    idle_.pop_back();
    running_.back()->start(std::exchange(next_, next_ + count), count);
    return true;
  }

  /// Gives each tile a turn, and says whether one has finished.
  bool advance() {
    const size_t before = running_.size();
    for (size_t i = 0; i < running_.size();) {
      const Tile::State state = running_[i]->run();
      if (state == Tile::State::stopped) return true;
      if (state == Tile::State::spinning) {
        ++i;
        continue;
      }
      idle_.push_back(std::move(running_[i]));
      running_.erase(running_.begin() + static_cast<ptrdiff_t>(i));
      if (!running_.empty()) grid_.extra_blocks_ -= grid_.tile_blocks;
      if (grid_.launch.cooperative) grid_.any_finished_ = true;
    }
    return running_.size() < before;
  }

  void wait_or_start() {
    // The block that they wait for is usually on another core, and about to finish.
    constexpr std::chrono::microseconds brief(50);
    if (!idle_since_) idle_since_ = Clock::now();
    if (!grid_.launch.cooperative && Clock::now() - *idle_since_ < brief) return;
    const size_t before = running_.size();
    while (running_.size() < 2 * before && grid_.extra_blocks_ < max_resident_blocks &&
           start_tile()) {
    }
    if (running_.size() > before) {
      idle_since_.reset();
    } else if (grid_.barrier_is_broken()) {
      grid_.fail({Fault::Kind::deadlock,
                  running_.front()->describe_first(
                      "it waits at the grid's barrier for a block that has ended, which is a "
                      "deadlock")});
    } else {
      std::this_thread::yield();
    }
  }

  Grid& grid_;
  uint32_t core_;
  uint64_t next_ = 0;
  uint64_t end_ = 0;
  std::vector<std::unique_ptr<Tile>> running_;
  std::vector<std::unique_ptr<Tile>> idle_;
  std::optional<Clock::time_point> idle_since_;
};

Grid::Grid(const Launch& launched)
    : launch(launched),
      code(*launch.kernel->code),
      id(++grids_launched),
      block_threads(launch.block[0] * launch.block[1] * launch.block[2]),
      shared_end(launch.shared > 0 ? code.dynamic_shared + launch.shared
                                   : reserved_shared + launch.kernel->static_shared),
      blocks_(uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2]),
      // A parameter is read as 8 bytes, whatever its size.
      parameter_lines_(launch.kernel->parameter_bytes / sizeof(ParameterLine) + 2) {
  const size_t size = launch.kernel->parameter_bytes;
  std::ranges::copy(launch.parameters.first(std::min(size, launch.parameters.size())),
                    reinterpret_cast<std::byte*>(parameter_lines_.data()));
  const auto address = reinterpret_cast<uint64_t>(parameter_lines_.data());
  parameters = {address, address + size, false};
  choose_tiles();
}

/// Several blocks to a tile make fewer steps, as long as they stay in the core's own caches.
void Grid::choose_tiles() {
  constexpr uint64_t cache_bytes = uint64_t{512} * 1024;
  const uint64_t cores = WorkerPool::cores();
  const uint64_t lanes = aligned(block_threads, warp_size);
  const Routine& routine = code.routines.front();
  const uint64_t block_bytes =
      lanes * (routine.register_bytes + routine.local_bytes) + shared_end - reserved_shared;
  const uint64_t most =
      std::min({cache_bytes / (block_bytes + 1), max_lanes / lanes, blocks_ / (2 * cores)});
  tile_blocks = static_cast<uint32_t>(std::bit_floor(std::max<uint64_t>(most, 1)));
  const uint64_t tiles = blocks_ / tile_blocks;
  has_many_tiles = tiles >= 4 * cores;
  batch_ = tile_blocks * (code.polls ? 1 : std::clamp<uint64_t>(tiles / (32 * cores), 1, 1 << 16));
}

std::optional<Fault> Grid::run(WorkerPool& pool) {
  const uint64_t tiles = (blocks_ + tile_blocks - 1) / tile_blocks;
  pool.run(*this, std::min<uint64_t>(tiles, WorkerPool::cores()) - 1, false);
  for (size_t i = 0; i < afterwards_.size() && !fault_ && !failed_; ++i)
    fault_ = afterwards_[i](pool);
  return fault_;
}

void Grid::work() noexcept {
  const DefaultRounding rounding;
  try {
    Worker(*this).run();
  } catch (const std::bad_alloc&) {
    fail({Fault::Kind::out_of_memory, "one of its blocks: the host is out of memory"});
  } catch (const std::exception& error) {
    fail({Fault::Kind::trap, std::string("one of its blocks: ") + error.what()});
  }
}

Size3 Grid::block_at(uint64_t index) const {
  if (index < launch.grid[0]) return {static_cast<uint32_t>(index), 0, 0};
  const uint64_t row = index / launch.grid[0];
  return {static_cast<uint32_t>(index % launch.grid[0]),
          static_cast<uint32_t>(row % launch.grid[1]), static_cast<uint32_t>(row / launch.grid[1])};
}

std::optional<Extent> Grid::find_memory(uint64_t address, uint64_t size, bool writes) {
  if (parameters.holds(address, size)) return writes ? std::nullopt : std::optional(parameters);
  const Extent barrier{barrier_address(), barrier_address() + sizeof barrier_};
  if (launch.cooperative && barrier.holds(address, size)) return barrier;
  const auto known = find_known(address, size, writes);
  if (known || !launch.reaches_host_memory) return known;
  const std::scoped_lock guard(mutex_);
  if (!mappings_) mappings_ = process_mappings();
  for (const Extent& mapping : *mappings_) {
    if (mapping.holds(address, size) && (mapping.writable || !writes)) return mapping;
  }
  return std::nullopt;
}

/// A block that has ended has passed every barrier that can complete.
bool Grid::barrier_is_broken() const { return any_finished_ && (barrier_[1] << 1U) != 0; }

void Grid::fail(Fault fault) {
  const std::scoped_lock guard(mutex_);
  if (!fault_) fault_ = std::move(fault);
  failed_ = true;
}

bool Grid::is_stopped() {
  if (failed_.load(std::memory_order_relaxed)) return true;
  if (!launch.stop || !launch.stop->load(std::memory_order_relaxed)) return false;
  fail({Fault::Kind::interrupted, "one of its blocks: it was interrupted"});
  return true;
}

void Grid::afterwards(Work work) {
  const std::scoped_lock guard(mutex_);
  afterwards_.push_back(std::move(work));
}

std::optional<Fault> run(const Launch& launch, WorkerPool& pool) {
  std::optional<Fault> fault = launch.checking ? run_checked(launch, pool) : Grid(launch).run(pool);
  std::fflush(stdout);
  return fault;
}

}  // namespace kp::engine
