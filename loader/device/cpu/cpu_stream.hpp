#pragma once

#include <mutex>

#include "device/cpu/worker_pool.hpp"
#include "device/device.hpp"

namespace kp {

/// Does each piece of work before it returns, one caller at a time.
class CpuStream final : public Stream {
 public:
  using Stream::Stream;

  /// The right to use the cores and the device's memory.
  struct Turn {
    std::unique_lock<std::mutex> lock;
    WorkerPool& pool;
  };
  static Turn wait_for_turn();

  void* native() override { return this; }
  void synchronize() override { wait_for_turn(); }
  std::byte* allocate(size_t size) override;
  void deallocate(std::byte* memory) noexcept override;
  void zero(std::byte* memory, size_t size) override;
  void copy(std::byte* to, const std::byte* from, size_t size) override;
  void upload(std::byte* to, const void* from, size_t size) override;
  void download(void* to, const std::byte* from, size_t size) override;
};

}  // namespace kp
