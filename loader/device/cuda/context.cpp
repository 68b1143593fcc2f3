#include "device/cuda/context.hpp"

#include <cuda_runtime_api.h>
#include <pthread.h>

#include "device/cuda/errors.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

bool forked = false;

template <class Function>
void find(Function& function, const char* name) {
  constexpr unsigned signatures_of_version = 12000;
  void* address = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &address, signatures_of_version,
                                              cudaEnableLegacyStream),
             "looking up the driver's functions");
  if (!address) fail(KP_DEVICE_ERROR, "the NVIDIA driver has no {}. Update it.", name);
  function = reinterpret_cast<Function>(address);
}

}  // namespace

const Driver& Driver::get() {
  static const Driver instance = [] {
    Driver driver{};
    find(driver.device_get, "cuDeviceGet");
    find(driver.primary_context_retain, "cuDevicePrimaryCtxRetain");
    find(driver.context_get, "cuCtxGetCurrent");
    find(driver.context_set, "cuCtxSetCurrent");
    find(driver.function_get_attribute, "cuFuncGetAttribute");
    find(driver.function_set_attribute, "cuFuncSetAttribute");
    find(driver.launch, "cuLaunchKernelEx");
    find(driver.occupancy, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
    return driver;
  }();
  return instance;
}

CUcontext retain_primary_context(int index) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  check_cuda(Driver::get().device_get(&device, index), "finding the GPU");
  check_cuda(Driver::get().primary_context_retain(&context, device), "starting the GPU");
  return context;
}

ContextScope::ContextScope(CUcontext context) : driver_(Driver::get()) {
  if (forked) {
    fail(KP_DEVICE_ERROR,
         "this process was forked after its parent had used the GPU, which CUDA does not allow. "
         "Fork before the first buffer or launch; loading a library first is fine.");
  }
  check_cuda(driver_.context_get(&previous_), "reading the thread's context");
  if (previous_ == context) return;
  check_cuda(driver_.context_set(context), "selecting the GPU");
  switched_ = true;
}

ContextScope::~ContextScope() {
  if (switched_) driver_.context_set(previous_);
}

}  // namespace kp
