#pragma once

#include "backends/cpu/runtime/work.hpp"

namespace kp::runtime {

/// A copy of any shape. Its memory is checked again at each run, since a graph may outlive it.
struct Copy final : Work {
  explicit Copy(const cudaMemcpy3DParms& given);
  void run() const override;
  /// The caller may reuse pageable memory at once.
  [[nodiscard]] bool can_be_deferred() const override;

  cudaMemcpy3DParms parameters;
};

WorkPtr linear_copy(void* to, const void* from, size_t size, cudaMemcpyKind kind);

// These two may let go of the lock.
WorkPtr copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset,
                       cudaMemcpyKind kind);
WorkPtr copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset,
                         cudaMemcpyKind kind);

/// A memset, which is checked as a copy is.
class Fill final : public Work {
 public:
  /// Sets `slices` planes, which begin `slice_bytes` apart.
  explicit Fill(const cudaMemsetParams& given, size_t slices = 1, size_t slice_bytes = 0);
  void run() const override;

  cudaMemsetParams parameters;

 private:
  /// False if there is nothing to set.
  [[nodiscard]] bool check() const;

  size_t slices_;
  size_t slice_bytes_;
};

}  // namespace kp::runtime
