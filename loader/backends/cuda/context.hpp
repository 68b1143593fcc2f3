#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <atomic>
#include <exception>

#include "cuda/fork.hpp"
#include "support/spin_lock.hpp"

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
  decltype(&cuStreamIsCapturing) capture_status;
  decltype(&cuMemAllocFromPoolAsync) pool_allocate;
  decltype(&cuMemFreeAsync) pool_free;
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
  decltype(&cuMemsetD8Async) set_8;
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
  [[nodiscard]] bool is_started() const { return context_ != nullptr; }
  [[nodiscard]] bool is_lost() const;
  /// Whether it is the thread's context, and still usable. One that has none gets a driver's error.
  [[nodiscard]] bool is_current() const;

 private:
  CUcontext start();

  int index_;
  SpinLock lock_;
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

/// For calls that would otherwise ruin a capture that some other library has under way, on any
/// thread: those that allocate, free, query or wait. It does nothing before CUDA has started.
class RelaxedMode {
 public:
  RelaxedMode() noexcept;
  RelaxedMode(const RelaxedMode&) = delete;
  RelaxedMode& operator=(const RelaxedMode&) = delete;
  ~RelaxedMode();

 private:
  bool active_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Both of those.
class RelaxedScope : private ContextScope, private RelaxedMode {
 public:
  explicit RelaxedScope(Context& context) : ContextScope(context) {}
};

/// Whether a blocking stream of the current context is being captured. Any use of the default
/// stream would ruin that capture, in any mode.
bool default_stream_is_barred();
void refuse_if_default_stream_is_barred();

void forget_cuda_error() noexcept;

/// Ends a resource, and never fails: after a fault, a fork, a reset or the start of exit, the
/// resource goes with its context.
template <class Release>
void release_quietly(Context& context, Release release) noexcept {
  try {
    const RelaxedScope scope(context);
    if (static_cast<cudaError_t>(release()) != cudaSuccess) forget_cuda_error();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace kp
