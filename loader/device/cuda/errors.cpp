#include "device/cuda/errors.hpp"

#include <cuda_runtime_api.h>

#include "support/error.hpp"

namespace kp {
namespace {

/// The errors after which, by driver_types.h, the context cannot be used again.
bool is_fatal(cudaError_t error) {
  switch (error) {
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorTensorMemoryLeak:
    case cudaErrorContained:
    case cudaErrorECCUncorrectable:
    case cudaErrorExternalDevice:
    case cudaErrorMpsClientTerminated: return true;
    default: return false;
  }
}

}  // namespace

void fail_cuda(cudaError_t error, std::string_view doing, kp_status otherwise) {
  cudaGetLastError();  // or the runtime would report it a second time
  const std::string message =
      fmt::format("{} ({}) while {}", cudaGetErrorString(error), cudaGetErrorName(error), doing);
  if (is_fatal(error)) {
    fail(KP_FATAL_DEVICE_ERROR,
         "{}. An earlier kernel faulted, and the process must restart to use the GPU again. "
         "compute-sanitizer can show the line.",
         message);
  }
  throw Error(error == cudaErrorMemoryAllocation ? KP_OUT_OF_MEMORY_ERROR : otherwise, message);
}

}  // namespace kp
