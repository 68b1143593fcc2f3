#pragma once

#include <cuda.h>
#include <driver_types.h>

#include "device/device.hpp"

namespace kp {

class CudaStream final : public Stream {
 public:
  CudaStream(Device& device, CUcontext context, cudaStream_t stream)
      : Stream(device), context_(context), stream_(stream) {}
  ~CudaStream() override;

  void synchronize() override;
  void* native() override { return stream_; }
  std::byte* allocate(size_t size) override;
  void deallocate(std::byte* memory) noexcept override;
  void zero(std::byte* memory, size_t size) override;
  void copy(std::byte* to, const std::byte* from, size_t size) override;
  void upload(std::byte* to, const void* from, size_t size) override;
  void download(void* to, const std::byte* from, size_t size) override;

 private:
  void copy_and_wait(void* to, const void* from, size_t size, const char* doing);

  CUcontext context_;
  cudaStream_t stream_;
};

}  // namespace kp
