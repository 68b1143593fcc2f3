#pragma once

#include <kernport/kernport_module.h>

#include <atomic>
#include <optional>
#include <string>

#include "support/worker_pool.hpp"

namespace kp {

/// One launch on the CPU: hands its blocks out to the cores, and holds what they share.
class Grid final : private WorkerPool::Job {
 public:
  /// The most blocks that run at once, each on a system thread.
  static constexpr uint32_t max_resident = 512;

  Grid(const kp_launch& sizes, kp_cpu_threads entry, const void* data, WorkerPool& pool);

  /// Returns the first fault, if there was one.
  std::optional<std::string> run();

  [[nodiscard]] const kp_launch& launch() const { return launch_; }
  [[nodiscard]] kp_cpu_threads threads() const { return threads_; }
  [[nodiscard]] const void* arguments() const { return arguments_; }

  struct Range {
    uint64_t first = 0;
    uint64_t end = 0;
  };
  /// The next blocks to run. Empty if there is none left.
  Range claim();

  /// Says that a block has long been spinning, perhaps for one that has not started.
  void start_another_block();

  /// The grid's barrier, for a whole block. False if it can never complete.
  bool sync();
  /// Says that a block of a cooperative launch has ended.
  void leave();

  void fault(std::string message);
  [[nodiscard]] bool faulted() const { return faulted_.load(std::memory_order_relaxed); }

 private:
  void work() noexcept override;

  const kp_launch& launch_;
  kp_cpu_threads threads_;
  const void* arguments_;
  WorkerPool& pool_;
  uint64_t blocks_;
  uint64_t batch_;
  std::atomic<bool> faulted_{false};
  alignas(64) std::atomic<uint64_t> next_block_{0};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::string> fault_;
  uint64_t arrived_ = 0;
  uint64_t generation_ = 0;
  bool any_left_ = false;
};

}  // namespace kp
