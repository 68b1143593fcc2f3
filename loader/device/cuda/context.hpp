#pragma once

#include <cuda.h>

namespace kp {

/// The few driver functions for which the runtime has no equal, or a slower one. The runtime finds
/// them, so the loader does not link to the driver.
struct Driver {
  static const Driver& get();

  decltype(&cuDeviceGet) device_get;
  decltype(&cuDevicePrimaryCtxRetain) primary_context_retain;
  decltype(&cuCtxGetCurrent) context_get;
  decltype(&cuCtxSetCurrent) context_set;
  decltype(&cuFuncGetAttribute) function_get_attribute;
  decltype(&cuFuncSetAttribute) function_set_attribute;
  decltype(&cuLaunchKernelEx) launch;
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) occupancy;
};

/// A GPU's primary context, which every copy of the CUDA runtime in the process shares.
CUcontext retain_primary_context(int index);

/// Makes a context current, and leaves the caller's as it was.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  const Driver& driver_;
  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

}  // namespace kp
