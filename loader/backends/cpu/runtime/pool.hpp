#pragma once

#include "backends/cpu/runtime/memory.hpp"
#include "backends/cpu/runtime/work.hpp"

namespace kp::runtime {

/// A graph's allocation, whose address is the same in every run.
struct AllocationWork final : Work {
  /// Sets `given.dptr`.
  explicit AllocationWork(cudaMemAllocNodeParams& given);
  void run() const override;

  cudaMemAllocNodeParams parameters;
  std::shared_ptr<Allocation> allocation;
};

/// Frees what an AllocationWork allocates, in the same graph or in another.
struct FreeWork final : Work {
  explicit FreeWork(void* address);
  void run() const override;

  std::shared_ptr<Allocation> allocation;
};

}  // namespace kp::runtime
