#pragma once

#include <array>
#include <span>

#include "backends/cuda/context.hpp"

namespace kp {

/// Queues small copies to a GPU through a ring of pinned slots. The driver's own copy from pageable
/// memory first waits for the stream. Never destroyed.
class SmallWrites {
 public:
  explicit SmallWrites(Context& context) : context_(context) {}

  /// False, with nothing done, if the data is too large or no slot is free.
  bool queue(std::byte* to, std::span<const std::byte> data, CUstream stream);

 private:
  static constexpr size_t slot_size = 4096;

  Context& context_;
  SpinLock lock_;
  std::byte* slots_ = nullptr;
  std::array<CUevent, 64> copied_{};
  size_t next_ = 0;
};

}  // namespace kp
