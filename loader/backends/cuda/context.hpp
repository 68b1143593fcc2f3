#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <array>
#include <atomic>
#include <boost/noncopyable.hpp>
#include <exception>

#include "cuda/fork.hpp"
#include "support/spin_lock.hpp"

static_assert(CUDA_VERSION >= 13000, "Kernport needs the CUDA Toolkit, version 13");

namespace kp {

// A quoted name is the plain one, though cuda.h makes some of them macros for a later version.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares the member
#define KP_DRIVER_FUNCTION(name, member) \
  decltype(&(name)) member = reinterpret_cast<decltype(&(name))>(find(#name))
// NOLINTEND(bugprone-macro-parentheses)

/// The few driver functions for which the runtime has no equal, or a slower one. The runtime finds
/// them, so the loader does not link to the driver.
struct Driver {
  static const Driver& get() {
    const Driver* known = found.load(std::memory_order_acquire);
    return known ? *known : find_all();
  }
  static const Driver& find_all();
  static inline std::atomic<const Driver*> found;
  static void* find(const char* name);

  KP_DRIVER_FUNCTION(cuDeviceGet, device_get);
  KP_DRIVER_FUNCTION(cuDevicePrimaryCtxRetain, primary_context_retain);
  KP_DRIVER_FUNCTION(cuCtxGetCurrent, context_get);
  KP_DRIVER_FUNCTION(cuCtxSetCurrent, context_set);
  KP_DRIVER_FUNCTION(cuCtxGetId, context_id);
  KP_DRIVER_FUNCTION(cuCtxRecordEvent, context_record);
  KP_DRIVER_FUNCTION(cuStreamIsCapturing, capture_status);
  KP_DRIVER_FUNCTION(cuMemAllocFromPoolAsync, pool_allocate);
  KP_DRIVER_FUNCTION(cuMemFreeAsync, pool_free);
  KP_DRIVER_FUNCTION(cuFuncGetAttribute, function_get_attribute);
  KP_DRIVER_FUNCTION(cuFuncSetAttribute, function_set_attribute);
  KP_DRIVER_FUNCTION(cuFuncGetParamInfo, function_parameter);
  KP_DRIVER_FUNCTION(cuModuleLoadDataEx, module_load);
  KP_DRIVER_FUNCTION(cuModuleUnload, module_unload);
  KP_DRIVER_FUNCTION(cuModuleGetFunction, module_function);
  KP_DRIVER_FUNCTION(cuModuleGetGlobal, module_variable);
  KP_DRIVER_FUNCTION(cuLaunchKernelEx, launch);
  KP_DRIVER_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor, occupancy);
  KP_DRIVER_FUNCTION(cuOccupancyMaxPotentialBlockSize, best_block);
  KP_DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode, exchange_capture_mode);
  KP_DRIVER_FUNCTION(cuMemcpyHtoD, upload);
  KP_DRIVER_FUNCTION(cuMemcpyDtoH, download);
  KP_DRIVER_FUNCTION(cuMemsetD8Async, set_8);
  KP_DRIVER_FUNCTION(cuMemsetD16Async, set_16);
  KP_DRIVER_FUNCTION(cuMemsetD32Async, set_32);
  KP_DRIVER_FUNCTION(cuPointerGetAttributes, pointer_attributes);
  KP_DRIVER_FUNCTION(cuGraphAddKernelNode, add_kernel_node);
  KP_DRIVER_FUNCTION(cuGraphKernelNodeSetAttribute, set_node_attribute);
};

/// Making and destroying an event takes as long as recording it.
class SpareEvents {
 public:
  /// Null if there is none.
  cudaEvent_t take() {
    const std::scoped_lock guard(lock_);
    return count_ > 0 ? events_[--count_] : nullptr;
  }
  /// False if there are enough.
  bool give(cudaEvent_t event) {
    const std::scoped_lock guard(lock_);
    if (count_ == events_.size()) return false;
    events_[count_++] = event;
    return true;
  }

 private:
  SpinLock lock_;
  std::array<cudaEvent_t, 32> events_{};
  size_t count_ = 0;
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

  SpareEvents spare_events;

 private:
  CUcontext start();

  int index_;
  SpinLock lock_;
  unsigned long long id_ = 0;
  std::atomic<CUcontext> context_{nullptr};
};

/// Makes a context current, and leaves the caller's as it was.
class ContextScope : boost::noncopyable {
 public:
  explicit ContextScope(Context& context);
  ~ContextScope() {  // NOLINT(bugprone-exception-escape): the driver has been found
    if (switched_) restore();
  }

 private:
  void enter(Context& context);
  void restore();

  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

/// For calls that would otherwise ruin a capture that some other library has under way, on any
/// thread: those that allocate, free, query or wait. It does nothing before CUDA has started.
class RelaxedMode : boost::noncopyable {
 public:
  RelaxedMode() noexcept;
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
