#pragma once

#include <mutex>

#include "backends/cpu/engine/core/code.hpp"
#include "backends/cpu/engine/core/observer.hpp"
#include "backends/cpu/engine/known_memory.hpp"
#include "support/worker_pool.hpp"

namespace kp::engine {

/// One launch: hands its blocks out to the cores in rising order, and holds what they share.
class Grid final : private WorkerPool::Job {
 public:
  using Work = std::function<std::optional<Fault>(WorkerPool&)>;

  explicit Grid(const Launch& launched);
  std::optional<Fault> run(WorkerPool& pool);

  [[nodiscard]] Size3 block_at(uint64_t index) const;
  std::optional<Extent> find_memory(uint64_t address, uint64_t size, bool writes);
  /// What cooperative groups synchronise a grid by; 0 unless the launch is cooperative.
  [[nodiscard]] uint64_t barrier_address() const {
    return launch.cooperative ? reinterpret_cast<uint64_t>(&barrier_) : 0;
  }

  /// The word in it that each block adds to when it arrives.
  [[nodiscard]] uint64_t arrivals_address() const {
    return reinterpret_cast<uint64_t>(&barrier_[1]);
  }

  /// The first fault counts.
  void fail(Fault fault);
  /// Ends the launch with no fault.
  void stop() { failed_ = true; }
  bool is_stopped();
  void afterwards(Work work);

  const Launch& launch;
  const Code& code;
  const uint64_t id;
  const uint32_t block_threads;
  const uint32_t shared_end;
  Extent parameters;
  uint32_t tile_blocks = 1;
  bool has_many_tiles = false;
  std::function<std::unique_ptr<Observer>(Tile&)> observe;
  alignas(64) std::atomic<uint64_t> fences{0};

 private:
  class Worker;
  struct alignas(64) ParameterLine {
    std::array<std::byte, 64> bytes;
  };

  void work() noexcept override;
  void choose_tiles();
  [[nodiscard]] bool barrier_is_broken() const;

  const uint64_t blocks_;
  uint64_t batch_ = 1;  ///< the blocks that a worker claims at once
  std::vector<ParameterLine> parameter_lines_;
  alignas(64) std::atomic<bool> failed_{false};
  alignas(64) std::atomic<uint64_t> next_block_{0};
  std::atomic<uint32_t> workers_{0};
  std::atomic<uint32_t> extra_blocks_{0};  ///< those started while another of their worker spins
  std::atomic<bool> any_finished_{false};
  /// As cooperative groups lay it out: a size, and arrivals below a bit that flips when all have.
  alignas(64) std::array<std::atomic<uint32_t>, 2> barrier_{};

  std::mutex mutex_;
  std::optional<Fault> fault_;
  std::vector<Work> afterwards_;
  std::optional<std::vector<Extent>> mappings_;
};

}  // namespace kp::engine
