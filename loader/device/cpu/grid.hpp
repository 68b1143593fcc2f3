#pragma once

#include <kernport/kernport_module.h>

#include <atomic>

#include "device/cpu/worker_pool.hpp"

namespace kp {

/// One launch on the CPU: hands its blocks out to the cores.
class Grid final : private WorkerPool::Job {
 public:
  Grid(const kp_launch& launch, kp_cpu_threads threads, const void* arguments);
  void run(WorkerPool& pool);

 private:
  void work() noexcept override;

  const kp_launch& launch_;
  kp_cpu_threads threads_;
  const void* arguments_;
  uint64_t blocks_;
  uint64_t batch_;
  std::atomic<uint64_t> next_block_{0};
};

}  // namespace kp
