// The CUDA runtime's memory, for a file's host code. Every kind is the host's own.
#pragma once

#include <stdlib.h>

#include <kernport/cpu/runtime.hpp>

inline cudaError_t cudaMalloc(void** memory, size_t size) {
  const bool fits = size <= kernport_cpu::memory_of(_SC_PHYS_PAGES);
  if (!memory || size == 0) return kernport_cpu::give(memory, nullptr);
  return kernport_cpu::report(
      fits && posix_memalign(memory, 256, size) == 0 ? cudaSuccess : cudaErrorMemoryAllocation);
}
inline cudaError_t cudaMallocAsync(void** memory, size_t size, cudaStream_t) {
  return cudaMalloc(memory, size);
}
inline cudaError_t cudaMallocManaged(void** memory, size_t size, unsigned) {
  return cudaMalloc(memory, size);
}
inline cudaError_t cudaMallocHost(void** memory, size_t size) { return cudaMalloc(memory, size); }
inline cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned) {
  return cudaMalloc(memory, size);
}
inline cudaError_t cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(memory, *pitch * height);
}
inline cudaError_t cudaFree(void* memory) {
  free(memory);
  return cudaSuccess;
}
inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }
inline cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
inline cudaError_t cudaHostRegister(void*, size_t, unsigned) { return cudaSuccess; }
inline cudaError_t cudaHostUnregister(void*) { return cudaSuccess; }
inline cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) {
  return kernport_cpu::give(device, host);
}
inline cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned,
                                        cudaStream_t) {
  return cudaSuccess;
}
inline cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  kernport_cpu::give(available, kernport_cpu::memory_of(_SC_AVPHYS_PAGES));
  return kernport_cpu::give(total, kernport_cpu::memory_of(_SC_PHYS_PAGES));
}

inline cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                size_t width, size_t height, cudaMemcpyKind) {
  if (width == 0) return cudaSuccess;
  if (!to || !from || width > to_pitch || width > from_pitch)
    return kernport_cpu::report(cudaErrorInvalidValue);
  for (size_t row = 0; row < height; ++row) {
    memmove(static_cast<char*>(to) + row * to_pitch,
            static_cast<const char*>(from) + row * from_pitch, width);
  }
  return cudaSuccess;
}
inline cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t) {
  return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, size, from, size, size, 1, kind);
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                   cudaStream_t) {
  return cudaMemcpy(to, from, size, kind);
}
inline cudaError_t cudaMemset2D(void* memory, size_t pitch, int byte, size_t width, size_t height) {
  if (!memory && width > 0) return kernport_cpu::report(cudaErrorInvalidValue);
  for (size_t row = 0; row < height; ++row)
    memset(static_cast<char*>(memory) + row * pitch, byte, width);
  return cudaSuccess;
}
inline cudaError_t cudaMemset(void* memory, int byte, size_t size) {
  return cudaMemset2D(memory, size, byte, size, 1);
}
inline cudaError_t cudaMemsetAsync(void* memory, int byte, size_t size, cudaStream_t) {
  return cudaMemset(memory, byte, size);
}

namespace kernport_cpu {

/// Null if the bytes are not all inside the variable.
template <class T>
inline char* part_of(const T& symbol, size_t size, size_t offset) {
  if (offset > sizeof symbol || size > sizeof symbol - offset) return nullptr;
  return const_cast<char*>(&reinterpret_cast<const volatile char&>(symbol)) + offset;
}

}  // namespace kernport_cpu

// The toolkit has these templates only for nvcc.
#define KERNPORT_SYMBOL_FUNCTIONS(suffix, ...)                                        \
  template <class T>                                                                  \
  inline cudaError_t cudaMemcpyToSymbol##suffix(                                      \
      const T& symbol, const void* from, size_t size, size_t offset = 0,              \
      cudaMemcpyKind kind = cudaMemcpyDefault __VA_ARGS__) {                          \
    return cudaMemcpy(kernport_cpu::part_of(symbol, size, offset), from, size, kind); \
  }                                                                                   \
  template <class T>                                                                  \
  inline cudaError_t cudaMemcpyFromSymbol##suffix(                                    \
      void* to, const T& symbol, size_t size, size_t offset = 0,                      \
      cudaMemcpyKind kind = cudaMemcpyDefault __VA_ARGS__) {                          \
    return cudaMemcpy(to, kernport_cpu::part_of(symbol, size, offset), size, kind);   \
  }
KERNPORT_SYMBOL_FUNCTIONS()
KERNPORT_SYMBOL_FUNCTIONS(Async, , cudaStream_t = nullptr)

template <class T>
inline cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  return kernport_cpu::give(address, kernport_cpu::part_of(symbol, 0, 0));
}
template <class T>
inline cudaError_t cudaGetSymbolSize(size_t* size, const T& symbol) {
  return kernport_cpu::give(size, sizeof symbol);
}
