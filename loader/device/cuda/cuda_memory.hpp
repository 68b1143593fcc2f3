#pragma once

#include "device/cuda/context.hpp"
#include "device/device.hpp"

namespace kp {

/// One GPU's memory. The functions are as Device's. The pool is Kernport's own, so that its
/// settings do not touch other libraries.
class CudaMemory {
 public:
  CudaMemory(Context& context, int index) : context_(context), index_(index) {}

  std::byte* allocate(size_t size, MemoryKind kind, cudaStream_t stream);
  void deallocate(std::byte* memory, size_t size, MemoryKind kind, cudaStream_t stream) noexcept;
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

  cudaMemPool_t pool();
  /// The default stream's latest freed blocks are kept as they are, which spares the driver's two
  /// calls when a loop asks for the same sizes again.
  std::byte* take_spare(size_t size);
  bool keep_spare(Block block);
  void free_spares(size_t kept_count, size_t kept_bytes) noexcept;

  Context& context_;
  int index_;
  std::mutex mutex_;
  std::atomic<cudaMemPool_t> pool_{nullptr};
  SpinLock spares_lock_;
  std::vector<Block> spares_;  ///< oldest first
  size_t spare_bytes_ = 0;
  std::atomic<bool> limited_{false};
};

}  // namespace kp
