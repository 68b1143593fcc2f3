#include "cuda/system.hpp"

#include <cuda_runtime_api.h>

#include "cuda/errors.hpp"
#include "cuda/fork.hpp"
#include "support/error.hpp"

namespace kp {

std::string driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version == 0 ? "" : fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

CudaSystem query_cuda_system() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorStubLibrary) return {};
  CudaSystem system{driver_version(), {}};
  if (status == cudaErrorNoDevice) return system;
  if (status == cudaErrorInsufficientDriver) {
    if (system.driver.empty()) return system;
    fail(KP_DEVICE_ERROR,
         "the NVIDIA driver supports CUDA {}, and Kernport needs CUDA {}. Update the driver, or "
         "set KERNPORT_DEVICE=cpu.",
         system.driver, CUDART_VERSION / 1000);
  }
  check_cuda(status, "starting CUDA (KERNPORT_DEVICE=cpu does without it)");
  note_cuda_started();
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, index), "reading a GPU's properties");
    system.gpus.push_back(
        {index,
         properties.name,
         fmt::format("sm_{}{}", properties.major, properties.minor),
         {properties.multiProcessorCount, properties.maxThreadsPerMultiProcessor,
          static_cast<int64_t>(properties.sharedMemPerBlockOptin),
          static_cast<int64_t>(properties.totalGlobalMem), properties.clusterLaunch != 0},
         properties.memoryPoolsSupported != 0});
  }
  return system;
}

}  // namespace kp
