#pragma once

#include <deque>

#include "backends/cuda/context.hpp"
#include "cuda/system.hpp"
#include "device/device.hpp"

namespace kp {

/// One GPU's memory. The functions are as Device's. The pool is Kernport's own, so that its
/// settings do not touch other libraries.
class CudaMemory {
 public:
  /// On a GPU with no pools, or with KERNPORT_MEMORY_POOL=0, memory comes from cuMemAlloc.
  CudaMemory(Context& context, const Gpu& gpu);

  std::byte* allocate(size_t size, MemoryKind kind, CUstream stream);
  void deallocate(std::byte* memory, size_t size, MemoryKind kind, CUstream stream) noexcept;
  Device::MemoryFigures figures();
  void trim();
  void keep_at_most(uint64_t bytes);
  MemoryKind classify(const std::byte* address, size_t size);
  /// Lets another GPU's kernels reach the pool.
  void open_to(int gpu);

 private:
  struct Block {
    std::byte* memory;
    size_t size;
  };

  CUmemoryPool pool();
  CUresult allocate_block(CUdeviceptr* memory, size_t size, CUstream stream);
  void free_block(Block block, CUstream stream);
  /// The default stream's latest freed blocks are kept as they are, which spares the driver's two
  /// calls when a loop asks for the same sizes again.
  std::byte* take_spare(size_t size);
  void free_on_default_stream(Block block) noexcept;
  /// Frees none while a capture bars the default stream.
  void free_spares(size_t kept_count, size_t kept_bytes) noexcept;

  Context& context_;
  int index_;
  size_t total_;
  bool pooled_;
  std::atomic<uint64_t> unpooled_bytes_{0};
  SpinLock pool_lock_;
  std::atomic<CUmemoryPool> pool_{nullptr};
  UnguardedLock spares_lock_;
  std::deque<Block> spares_;  ///< oldest first
  size_t spare_bytes_ = 0;
  std::atomic<bool> limited_{false};
};

}  // namespace kp
