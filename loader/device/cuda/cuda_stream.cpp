#include "device/cuda/cuda_stream.hpp"

#include <cuda_runtime_api.h>

#include "device/cuda/context.hpp"
#include "device/cuda/errors.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

template <class Release>
void release_quietly(CUcontext context, Release release) noexcept {
  try {
    const ContextScope scope(context);
    check_cuda(release(), "releasing");
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // After a fault, a fork or the start of exit, it goes with the process.
  }
}

}  // namespace

CudaStream::~CudaStream() {
  if (stream_) release_quietly(context_, [this] { return cudaStreamDestroy(stream_); });
}

void CudaStream::synchronize() {
  const ContextScope scope(context_);
  check_cuda(cudaStreamSynchronize(stream_), "waiting for a stream");
}

std::byte* CudaStream::allocate(size_t size) {
  const ContextScope scope(context_);
  void* memory = nullptr;
  const cudaError_t status = cudaMallocAsync(&memory, size, stream_);
  if (status != cudaSuccess) {
    size_t free = 0;
    size_t total = 0;
    cudaMemGetInfo(&free, &total);
    fail_cuda(status, fmt::format("allocating {} bytes on {}, which has {} of {} free", size,
                                  device().identity().name, free, total));
  }
  return static_cast<std::byte*>(memory);
}

void CudaStream::deallocate(std::byte* memory) noexcept {
  release_quietly(context_, [&] { return cudaFreeAsync(memory, stream_); });
}

void CudaStream::zero(std::byte* memory, size_t size) {
  const ContextScope scope(context_);
  check_cuda(cudaMemsetAsync(memory, 0, size, stream_), "zeroing a buffer");
}

void CudaStream::copy(std::byte* to, const std::byte* from, size_t size) {
  const ContextScope scope(context_);
  check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream_),
             "copying a buffer");
}

void CudaStream::upload(std::byte* to, const void* from, size_t size) {
  copy_and_wait(to, from, size, "writing a buffer");
}

void CudaStream::download(void* to, const std::byte* from, size_t size) {
  copy_and_wait(to, from, size, "reading a buffer");
}

void CudaStream::copy_and_wait(void* to, const void* from, size_t size, const char* doing) {
  const ContextScope scope(context_);
  check_cuda(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_), doing);
  check_cuda(cudaStreamSynchronize(stream_), doing);
}

}  // namespace kp
