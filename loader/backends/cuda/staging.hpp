#pragma once

#include <array>

#include "backends/cuda/context.hpp"
#include "backends/cuda/small_writes.hpp"
#include "device/queue.hpp"
#include "support/worker_pool.hpp"

namespace kp {

/// Copies between a GPU and pageable memory on several threads, each through two pinned chunks. The
/// driver does that on one thread, at a sixth of the speed. Never destroyed.
class Staging {
 public:
  explicit Staging(Context& context) : small_writes(context), context_(context) {}

  /// Whether a flat transfer is large enough, and of pageable memory.
  [[nodiscard]] bool suits(const Transfer& transfer) const;
  /// The GPU's side must be ready. False, with nothing done, if the chunks cannot be had.
  bool copy(const Transfer& transfer);

  SmallWrites small_writes;

 private:
  static constexpr size_t chunk_size = size_t{2} << 20U;
  static constexpr size_t most_lanes = 14;  // 56 MiB in all

  /// One thread's means, made on first use.
  struct Lane {
    bool ready();

    std::byte* chunks = nullptr;
    CUstream stream = nullptr;
    std::array<CUevent, 2> copied{};
  };
  class Job;

  Context& context_;
  std::mutex mutex_;
  std::array<Lane, most_lanes> lanes_;
  WorkerPool pool_;
};

}  // namespace kp
