#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <atomic>
#include <exception>
#include <mutex>

static_assert(CUDA_VERSION >= 13000, "Kernport needs the CUDA Toolkit, version 13");

namespace kp {

/// The few driver functions for which the runtime has no equal, or a slower one. The runtime finds
/// them, so the loader does not link to the driver.
struct Driver {
  static const Driver& get();

  decltype(&cuDeviceGet) device_get;
  decltype(&cuDevicePrimaryCtxRetain) primary_context_retain;
  decltype(&cuCtxGetCurrent) context_get;
  decltype(&cuCtxSetCurrent) context_set;
  decltype(&cuCtxGetId) context_id;
  decltype(&cuCtxRecordEvent) context_record;
  decltype(&cuCtxWaitEvent) context_wait;
  decltype(&cuFuncGetAttribute) function_get_attribute;
  decltype(&cuFuncSetAttribute) function_set_attribute;
  decltype(&cuFuncGetParamInfo) function_parameter;
  decltype(&cuModuleLoadDataEx) module_load;
  decltype(&cuModuleUnload) module_unload;
  decltype(&cuModuleGetFunction) module_function;
  decltype(&cuModuleGetGlobal) module_variable;
  decltype(&cuLaunchKernelEx) launch;
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) occupancy;
  decltype(&cuOccupancyMaxPotentialBlockSize) best_block;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
  decltype(&cuMemcpyHtoD) upload;
  decltype(&cuMemcpyDtoH) download;
  decltype(&cuMemsetD16Async) set_16;
  decltype(&cuMemsetD32Async) set_32;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuGraphAddKernelNode) add_kernel_node;
  decltype(&cuGraphKernelNodeSetAttribute) set_node_attribute;
};

/// A GPU's primary context, which every copy of the CUDA runtime in the process shares. It is
/// started on first use, so that listing the GPUs takes none of their memory.
class Context {
 public:
  explicit Context(int index) : index_(index) {}

  /// Fails after a fork, or after another library has reset the GPU.
  CUcontext get();
  [[nodiscard]] bool is_lost() const;
  /// Whether it is the thread's context, and still usable. One that has none gets a driver's error.
  [[nodiscard]] bool is_current() const;

 private:
  CUcontext start();

  int index_;
  std::mutex mutex_;
  unsigned long long id_ = 0;
  std::atomic<CUcontext> context_{nullptr};
};

/// Makes a context current, and leaves the caller's as it was.
class ContextScope {
 public:
  explicit ContextScope(Context& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {  // NOLINT(bugprone-exception-escape): the driver has been found
    if (switched_) restore();
  }

 private:
  void restore();

  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

/// The same, for calls that would otherwise ruin a capture that some other library has under way.
class RelaxedScope : private ContextScope {
 public:
  explicit RelaxedScope(Context& context);
  ~RelaxedScope();

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

void forget_cuda_error() noexcept;

/// Ends a resource, and never fails: after a fault, a fork, a reset or the start of exit, the
/// resource goes with its context.
template <class Release>
void release_quietly(Context& context, Release release) noexcept {
  try {
    const RelaxedScope scope(context);
    if (release() != cudaSuccess) forget_cuda_error();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace kp
