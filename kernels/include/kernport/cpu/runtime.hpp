// The CUDA runtime's errors, device, streams and events, for a file's host code. All work is done
// by the time that its call returns, so nothing ever has to be waited for.
#pragma once

#include <cuda_runtime.h>
#include <string.h>
#include <unistd.h>

#include <kernport/cpu/barriers.hpp>

struct CUstream_st {};
struct CUevent_st {
  long long recorded = 0;
};

namespace kernport_cpu {

/// The call of the host function that this thread is in, or null.
inline thread_local const kp_launch* host_call;
inline thread_local cudaError_t last_error;

inline cudaError_t report(cudaError_t error) {
  return error == cudaSuccess ? error : last_error = error;
}

template <class T, class Value>
inline cudaError_t give(T* out, Value value) {
  if (!out) return report(cudaErrorInvalidValue);
  *out = value;
  return cudaSuccess;
}

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* meaning;
};

inline ErrorText describe(cudaError_t error) {
#define KERNPORT_ERROR(name, meaning) \
  ErrorText { name, #name, meaning }
  const ErrorText known[] = {
      KERNPORT_ERROR(cudaSuccess, "no error"),
      KERNPORT_ERROR(cudaErrorInvalidValue, "invalid argument"),
      KERNPORT_ERROR(cudaErrorMemoryAllocation, "out of memory"),
      KERNPORT_ERROR(cudaErrorInitializationError, "initialization error"),
      KERNPORT_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
      KERNPORT_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
      KERNPORT_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
      KERNPORT_ERROR(cudaErrorLaunchFailure, "unspecified launch failure"),
      KERNPORT_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
      KERNPORT_ERROR(cudaErrorNotSupported, "operation not supported")};
  for (const ErrorText& text : known) {
    if (text.error == error) return text;
  }
  return {error, "unrecognized error code", "unrecognized error code"};
}

inline size_t memory_of(int pages) {
  return static_cast<size_t>(sysconf(pages)) * sysconf(_SC_PAGESIZE);
}

inline cudaDeviceProp properties() {
  cudaDeviceProp p{};
  strcpy(p.name, "Kernport CPU");
  p.major = KERNPORT_CUDA_ARCH / 100;
  p.totalGlobalMem = memory_of(_SC_PHYS_PAGES);
  p.totalConstMem = p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.sharedMemPerBlock = 48 * 1024;
  p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor = 227 * 1024;
  p.warpSize = warpSize;
  p.maxThreadsPerBlock = p.maxThreadsPerMultiProcessor = p.maxThreadsDim[0] = p.maxThreadsDim[1] =
      1024;
  p.maxThreadsDim[2] = 64;
  p.maxGridSize[0] = 2147483647;
  p.maxGridSize[1] = p.maxGridSize[2] = 65535;
  p.multiProcessorCount = host_call ? host_call->host->cpu_cores : 1;
  p.maxBlocksPerMultiProcessor = p.cooperativeLaunch = p.unifiedAddressing = p.managedMemory = 1;
  p.canMapHostMemory = p.integrated = 1;
  return p;
}

}  // namespace kernport_cpu

inline cudaError_t cudaPeekAtLastError() { return kernport_cpu::last_error; }
inline cudaError_t cudaGetLastError() {
  const cudaError_t error = kernport_cpu::last_error;
  kernport_cpu::last_error = cudaSuccess;
  return error;
}
inline const char* cudaGetErrorName(cudaError_t error) {
  return kernport_cpu::describe(error).name;
}
inline const char* cudaGetErrorString(cudaError_t error) {
  return kernport_cpu::describe(error).meaning;
}

inline cudaError_t cudaGetDeviceCount(int* count) { return kernport_cpu::give(count, 1); }
inline cudaError_t cudaGetDevice(int* device) { return kernport_cpu::give(device, 0); }
inline cudaError_t cudaSetDevice(int device) {
  return kernport_cpu::report(device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}
inline cudaError_t cudaRuntimeGetVersion(int* version) {
  return kernport_cpu::give(version, CUDART_VERSION);
}
inline cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaDeviceReset() { return cudaSuccess; }
inline cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
inline cudaError_t cudaDeviceSetLimit(cudaLimit, size_t) { return cudaSuccess; }
inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* out, int device) {
  return device == 0 ? kernport_cpu::give(out, kernport_cpu::properties()) : cudaSetDevice(device);
}

inline cudaError_t cudaDeviceGetAttribute(int* out, cudaDeviceAttr attribute, int device) {
  using kernport_cpu::give;
  if (device != 0) return cudaSetDevice(device);
  const cudaDeviceProp p = kernport_cpu::properties();
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock: return give(out, p.maxThreadsPerBlock);
    case cudaDevAttrMaxBlockDimX ... cudaDevAttrMaxBlockDimZ:
      return give(out, p.maxThreadsDim[attribute - cudaDevAttrMaxBlockDimX]);
    case cudaDevAttrMaxGridDimX ... cudaDevAttrMaxGridDimZ:
      return give(out, p.maxGridSize[attribute - cudaDevAttrMaxGridDimX]);
    case cudaDevAttrMaxSharedMemoryPerBlock: return give(out, p.sharedMemPerBlock);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return give(out, p.sharedMemPerBlockOptin);
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return give(out, p.sharedMemPerMultiprocessor);
    case cudaDevAttrTotalConstantMemory: return give(out, p.totalConstMem);
    case cudaDevAttrWarpSize: return give(out, p.warpSize);
    case cudaDevAttrMultiProcessorCount: return give(out, p.multiProcessorCount);
    case cudaDevAttrMaxThreadsPerMultiProcessor: return give(out, p.maxThreadsPerMultiProcessor);
    case cudaDevAttrComputeCapabilityMajor: return give(out, p.major);
    case cudaDevAttrComputeCapabilityMinor: return give(out, p.minor);
    case cudaDevAttrCooperativeLaunch: return give(out, p.cooperativeLaunch);
    case cudaDevAttrManagedMemory: return give(out, p.managedMemory);
    case cudaDevAttrUnifiedAddressing: return give(out, p.unifiedAddressing);
    default: return kernport_cpu::report(cudaErrorNotSupported);
  }
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return kernport_cpu::give(stream, new CUstream_st);
}
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return cudaStreamCreate(stream);
}
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
  return cudaStreamCreate(stream);
}
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamQuery(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
inline cudaError_t cudaLaunchHostFunc(cudaStream_t, cudaHostFn_t function, void* data) {
  function(data);
  return cudaSuccess;
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return kernport_cpu::give(event, new CUevent_st);
}
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return cudaEventCreate(event);
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  return kernport_cpu::give(event, CUevent_st{clock64()});
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventQuery(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start || !end || !start->recorded || !end->recorded)
    return kernport_cpu::report(cudaErrorInvalidResourceHandle);
  return kernport_cpu::give(milliseconds, (end->recorded - start->recorded) * 1e-6);
}
