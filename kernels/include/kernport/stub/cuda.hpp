// What a generated stub calls, on either device. The prefixed names are safe from the user's
// macros.
#pragma once

#include <cuda_runtime.h>
#include <kernport/kernport_module.h>

#include <kernport/stub/check.hpp>

namespace kernport_stub {

template <class Wire>
void* address_of(Wire& value) {
  return static_cast<void*>(&value);
}
template <size_t Size>
void* address_of(const kernport_value<Size>*& value) {
  return const_cast<kernport_value<Size>*>(value);
}

/// Raises the kernel's limit of dynamic shared memory, if `bytes` is past it. The new limit is the
/// GPU's, so that no thread lowers another's.
inline cudaError_t allow_shared(const void* kernel, uint32_t bytes) {
  cudaFuncAttributes attributes;
  cudaError_t status = cudaFuncGetAttributes(&attributes, kernel);
  if (status != cudaSuccess || bytes <= static_cast<uint32_t>(attributes.maxDynamicSharedSizeBytes))
    return status;
  int device = 0;
  int most = 0;
  status = cudaGetDevice(&device);
  if (status == cudaSuccess)
    status = cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  if (status != cudaSuccess) return status;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              most - static_cast<int>(attributes.sharedSizeBytes));
}

/// A copy of this in each stub would slow the build.
__attribute__((noinline)) inline int32_t queue(const void* kernel, const uint32_t* sizes,
                                               void* stream, void** arguments) {
  const dim3 grid(sizes[0], sizes[1], sizes[2]);
  const dim3 block(sizes[3], sizes[4], sizes[5]);
  const uint32_t shared = sizes[6];
  cudaError_t status = shared == 0 ? cudaSuccess : allow_shared(kernel, shared);
  if (status == cudaSuccess)
    status =
        cudaLaunchKernel(kernel, grid, block, arguments, shared, static_cast<cudaStream_t>(stream));
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}

}  // namespace kernport_stub

template <size_t Size, class Variable>
inline int32_t kernport_locate(const kp_launch* launch, Variable& variable) {
  static_assert(sizeof variable == Size, "its debug information does not match its type");
  const cudaError_t status = cudaGetSymbolAddress(static_cast<void**>(launch->result), variable);
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}

template <class Function, class... Wire>
inline int32_t kernport_launch_cuda(const kp_launch* launch, Wire... arguments) {
  static_cast<void>(kernport_stub::Check<Function, Wire...>());
  void* addresses[] = {kernport_stub::address_of(arguments)..., nullptr};
  return launch->host->launch_cuda(launch, addresses);
}

/// Launches with no loader. `sizes` has the grid's, the block's and that of dynamic shared memory.
template <class Function>
inline int32_t kernport_queue_kernel(Function kernel, const uint32_t* sizes, void* stream,
                                     void** arguments) {
  return kernport_stub::queue(reinterpret_cast<const void*>(kernel), sizes, stream, arguments);
}

template <class Function>
inline int32_t kernport_resolve(void** function, Function kernel) {
  const cudaError_t status = cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(function),
                                                 reinterpret_cast<const void*>(kernel));
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}
