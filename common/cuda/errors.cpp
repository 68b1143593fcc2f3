#include "cuda/errors.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "support/error.hpp"
#include "support/text.hpp"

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

/// The latest different kernels. Threads may overwrite each other, which only loses a name.
std::array<std::atomic<const char*>, 8> recent;
std::atomic<size_t> latest;

std::string recent_launches() {
  std::vector<std::string> names;
  for (size_t age = 0; age < recent.size(); ++age) {
    const char* name = recent[(latest - age) % recent.size()];
    if (name && std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return names.empty() ? "none by Kernport" : join(names, ", ");
}

}  // namespace

[[gnu::hot]] void note_launch(const char* name) {
  constexpr auto relaxed = std::memory_order_relaxed;
  const size_t at = latest.load(relaxed);
  if (recent[at % recent.size()].load(relaxed) == name) return;
  recent[(at + 1) % recent.size()].store(name, relaxed);
  latest.store(at + 1, relaxed);
}

void fail_after_reset(int gpu) {
  fail(KP_DEVICE_ERROR,
       "another library has reset cuda:{}, which ended all that was made on it. Make the buffers, "
       "streams and graphs again.",
       gpu);
}

void fail_cuda(cudaError_t error, std::string_view doing, kp_status otherwise) {
  // The runtime's words need no driver.
  const std::string message =
      fmt::format("{} ({}) while {}", cudaGetErrorString(error), cudaGetErrorName(error), doing);
  if (is_fatal(error)) {
    fail(KP_FATAL_DEVICE_ERROR,
         "{}. An earlier kernel faulted, and the process must restart to use the GPU again. "
         "Recent launches, newest first: {}. compute-sanitizer can show the line.",
         message, recent_launches());
  }
  throw Error(error == cudaErrorMemoryAllocation ? KP_OUT_OF_MEMORY_ERROR : otherwise, message);
}

}  // namespace kp
