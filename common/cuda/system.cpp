#include "cuda/system.hpp"

#include <array>

#include "cuda/driver.hpp"
#include "cuda/errors.hpp"
#include "cuda/fork.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

Gpu describe_gpu(int index) {
  constexpr const char* doing = "reading a GPU's properties";
  const Driver& driver = Driver::get();
  CUdevice device = 0;
  std::array<char, 256> name{};
  size_t memory = 0;
  check_cuda(driver.device_get(&device, index), doing);
  check_cuda(driver.device_name(name.data(), name.size() - 1, device), doing);
  check_cuda(driver.device_memory(&memory, device), doing);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check_cuda(driver.device_attribute(&value, which, device), doing);
    return value;
  };
  return {index,
          name.data(),
          fmt::format("sm_{}{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
          {attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
           attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
           attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
           static_cast<int64_t>(memory), attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) != 0},
          attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0};
}

}  // namespace

CudaSystem query_cuda_system() {
  constexpr const char* starting = "starting CUDA (KERNPORT_DEVICE=cpu does without it)";
  CudaSystem system{driver_version(), {}};
  if (system.driver.empty()) return system;
  const CUresult status = Driver::get().start(0);
  if (status == CUDA_ERROR_STUB_LIBRARY) return {};
  if (status == CUDA_ERROR_NO_DEVICE) return system;
  check_cuda(status, starting);
  note_cuda_started();
  int count = 0;
  check_cuda(Driver::get().device_count(&count), starting);
  for (int index = 0; index < count; ++index) system.gpus.push_back(describe_gpu(index));
  return system;
}

}  // namespace kp
