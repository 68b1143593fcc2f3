#include "backends/cpu/runtime/occupancy.hpp"

#include <algorithm>

#include "backends/cpu/runtime/properties.hpp"
#include "model/launch_limits.hpp"

namespace kp::runtime {
namespace {

/// The most for each thread with which registers never limit occupancy.
constexpr int nominal_registers = 32;

uint32_t shared_left(Function& function, size_t capacity) {
  return static_cast<uint32_t>(capacity -
                               std::min<size_t>(capacity, function.kernel().static_shared));
}

void set_function_attribute(const void* host_address, cudaFuncAttribute attribute, int value) {
  const auto function = find_kernel(host_address);
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      require(
          value >= 0 &&
          std::cmp_less_equal(value, shared_left(*function, properties().sharedMemPerBlockOptin)));
      function->settings.max_dynamic_shared = value;
      break;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
      function->settings.carveout = value;
      break;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
    case cudaFuncAttributeClusterSchedulingPolicyPreference: break;
    default: refuse(cudaErrorInvalidValue);  // the others require clusters
  }
}

int occupancy_of(const void* host_address, int threads, size_t dynamic_shared) {
  const auto function = find_kernel(host_address);
  require(threads > 0);
  return blocks_per_core(*function, static_cast<size_t>(threads), dynamic_shared);
}

}  // namespace

uint32_t max_threads(Function& function) {
  return declared_limits(function.kernel().max_threads, 0).threads;
}

uint32_t max_dynamic_shared(Function& function) {
  const uint32_t by_default = shared_left(function, properties().sharedMemPerBlock);
  return function.settings.max_dynamic_shared.value_or(by_default);
}

int blocks_per_core(Function& function, size_t threads, size_t dynamic_shared) {
  if (threads > max_threads(function) || dynamic_shared > max_dynamic_shared(function)) return 0;
  const cudaDeviceProp& device = properties();
  const int warps = (static_cast<int>(threads) + device.warpSize - 1) / device.warpSize;
  const size_t shared =
      function.kernel().static_shared + dynamic_shared + device.reservedSharedMemPerBlock;
  return std::min({device.maxBlocksPerMultiProcessor,
                   device.maxThreadsPerMultiProcessor / device.warpSize / warps,
                   static_cast<int>(device.sharedMemPerMultiprocessor / shared)});
}

STAND_IN(cudaFuncGetAttributes, cudaFuncAttributes* result, const void* host_address) {
  require(result);
  const auto function = find_kernel(host_address);
  *result = {.sharedSizeBytes = function->kernel().static_shared,
             .localSizeBytes = function->kernel().local_bytes,
             .maxThreadsPerBlock = static_cast<int>(max_threads(*function)),
             .numRegs = nominal_registers,
             .ptxVersion = function->architecture(),
             .binaryVersion = function->architecture(),
             .maxDynamicSharedSizeBytes = static_cast<int>(max_dynamic_shared(*function)),
             .preferredShmemCarveout = function->settings.carveout};
}

STAND_IN(cudaFuncSetAttribute, const void* function, cudaFuncAttribute attribute, int value) {
  set_function_attribute(function, attribute, value);
}

STAND_IN(cudaKernelSetAttributeForDevice, cudaKernel_t kernel, cudaFuncAttribute attribute,
         int value, int device) {
  require_device(device);
  set_function_attribute(kernel, attribute, value);
}

STAND_IN(cudaFuncSetCacheConfig, const void* function, cudaFuncCache cache) {
  find_kernel(function);
  require(cache <= cudaFuncCachePreferEqual);
}

STAND_IN(cudaFuncSetSharedMemConfig, const void* function, cudaSharedMemConfig banks) {
  find_kernel(function);
  require(banks <= cudaSharedMemBankSizeEightByte);
}

STAND_IN(cudaFuncGetName, const char** name, const void* function) {
  pointee(name) = find_kernel(function)->symbol().c_str();
}

STAND_IN(cudaFuncGetParamInfo, const void* host_address, size_t index, size_t* offset,
         size_t* size) {
  const auto function = find_kernel(host_address);
  const auto& parameters = function->kernel().parameters;
  require(index < parameters.size());
  pointee(offset) = parameters[index].offset;
  set_if_given(size, parameters[index].size);
}

STAND_IN(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int* blocks, const void* function,
         int threads, size_t shared) {
  pointee(blocks) = occupancy_of(function, threads, shared);
}

STAND_IN(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int* blocks, const void* function,
         int threads, size_t shared, unsigned flags) {
  require_flags(flags, cudaOccupancyDisableCachingOverride);
  pointee(blocks) = occupancy_of(function, threads, shared);
}

STAND_IN(cudaOccupancyAvailableDynamicSMemPerBlock, size_t* shared, const void* host_address,
         int blocks, int threads) {
  require(blocks > 0 && blocks <= occupancy_of(host_address, threads, 0));
  const auto function = find_kernel(host_address);
  const size_t each = properties().sharedMemPerMultiprocessor / static_cast<size_t>(blocks);
  pointee(shared) = std::min(max_dynamic_shared(*function),
                             shared_left(*function, each - properties().reservedSharedMemPerBlock));
}

}  // namespace kp::runtime
