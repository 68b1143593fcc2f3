// Choosing, configuring and resetting the device.
#include <array>
#include <cstdio>

#include "backends/cpu/cores/run_kernel.hpp"
#include "backends/cpu/engine/units/heap.hpp"
#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/errors.hpp"
#include "backends/cpu/runtime/object.hpp"
#include "backends/cpu/runtime/properties.hpp"

// Their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace kp::runtime {
namespace {

constexpr const char* pci_bus_id = "0000:00:00.0";

/// What a program sets, and reads back. The defaults are a GPU's.
struct DeviceSettings {
  /// Indexed by cudaLimit.
  std::array<size_t, cudaLimitPersistingL2CacheSize + 1> limits{1024, 1 << 20, 8 << 20, 2,
                                                                2048, 64,      0};
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
};

size_t& limit_setting(cudaLimit limit) {
  auto& limits = lasting<DeviceSettings>().limits;
  require(limit < limits.size(), cudaErrorUnsupportedLimit);
  return limits[limit];
}

void set_device_flags(unsigned flags) {
  require_flags(flags, cudaDeviceMask);
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require((schedule & (schedule - 1)) == 0);
  lasting<DeviceSettings>().flags = flags | cudaDeviceMapHost;
}

/// Another thread may have one running.
void wait_for_kernels() {
  await_backlog();
  const Unlocked unlocked;
  wait_for_running_kernel();
}

}  // namespace

STAND_IN_DESPITE_FAULT(cudaGetDeviceCount, int* count) { pointee(count) = 1; }
STAND_IN_DESPITE_FAULT(cudaGetDevice, int* device) { pointee(device) = 0; }
STAND_IN_DESPITE_FAULT(cudaSetDevice, int device) { require_device(device); }
STAND_IN_DESPITE_FAULT(cudaDriverGetVersion, int* version) { pointee(version) = CUDART_VERSION; }
STAND_IN_DESPITE_FAULT(cudaRuntimeGetVersion, int* version) { pointee(version) = CUDART_VERSION; }

STAND_IN_DESPITE_FAULT(cudaChooseDevice, int* device, const cudaDeviceProp* wanted) {
  require(wanted);
  pointee(device) = 0;
}

STAND_IN_DESPITE_FAULT(cudaSetValidDevices, int* devices, int count) {
  require(count == 0 || count == 1);
  if (count == 1) require_device(pointee(devices));
}

STAND_IN(cudaInitDevice, int device, unsigned device_flags, unsigned flags) {
  require_device(device);
  if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_device_flags(device_flags);
}

STAND_IN(cudaSetDeviceFlags, unsigned flags) { set_device_flags(flags); }
STAND_IN(cudaGetDeviceFlags, unsigned* flags) { pointee(flags) = lasting<DeviceSettings>().flags; }

STAND_IN(cudaDeviceSynchronize) {
  refuse_if_any_capture();
  wait_for_kernels();
  require(sticky_error() == cudaSuccess, sticky_error());
}

STAND_IN_DESPITE_FAULT(cudaDeviceReset) {
  wait_for_kernels();
  Object::reset_all();
  lasting<DeviceSettings>() = {};
  engine::malloc_heap().release_all();
  engine::malloc_heap().set_limit(limit_setting(cudaLimitMallocHeapSize));
  clear_sticky_error();
}

STAND_IN(cudaDeviceSetLimit, cudaLimit limit, size_t value) {
  limit_setting(limit) = value;
  if (limit == cudaLimitMallocHeapSize) engine::malloc_heap().set_limit(value);
}

STAND_IN(cudaDeviceGetLimit, size_t* value, cudaLimit limit) {
  pointee(value) = limit_setting(limit);
}

STAND_IN(cudaDeviceSetCacheConfig, cudaFuncCache cache) {
  require(cache <= cudaFuncCachePreferEqual);
  lasting<DeviceSettings>().cache = cache;
}

STAND_IN(cudaDeviceGetCacheConfig, cudaFuncCache* cache) {
  pointee(cache) = lasting<DeviceSettings>().cache;
}

STAND_IN(cudaDeviceSetSharedMemConfig, cudaSharedMemConfig banks) {
  require(banks <= cudaSharedMemBankSizeEightByte);
}

STAND_IN(cudaDeviceGetSharedMemConfig, cudaSharedMemConfig* banks) {
  pointee(banks) = cudaSharedMemBankSizeFourByte;
}

STAND_IN_DESPITE_FAULT(cudaDeviceGetPCIBusId, char* text, int size, int device) {
  require_device(device);
  require(text && size > 0);
  require(std::snprintf(text, static_cast<size_t>(size), "%s", pci_bus_id) < size);
}

STAND_IN_DESPITE_FAULT(cudaDeviceGetByPCIBusId, int* device, const char* text) {
  require(text && *text != '\0');
  require(std::string_view(pci_bus_id).find(text) != std::string_view::npos,
          cudaErrorInvalidDevice);
  pointee(device) = 0;
}

// A device is not its own peer.

STAND_IN_DESPITE_FAULT(cudaDeviceCanAccessPeer, int* can, int device, int peer) {
  require_device(device);
  require_device(peer);
  pointee(can) = 0;
}

STAND_IN(cudaDeviceEnablePeerAccess, int peer, unsigned /*flags*/) {
  require_device(peer);
  refuse(cudaErrorPeerAccessUnsupported);
}

STAND_IN(cudaDeviceDisablePeerAccess, int peer) {
  require_device(peer);
  refuse(cudaErrorPeerAccessNotEnabled);
}

STAND_IN(cudaDeviceGetP2PAttribute, int*, cudaDeviceP2PAttr, int, int) {
  refuse(cudaErrorInvalidDevice);
}

// There is no cache to control, and no profiler to tell.
STAND_IN(cudaCtxResetPersistingL2Cache) {}
STAND_IN(cudaProfilerStart) {}
STAND_IN(cudaProfilerStop) {}

}  // namespace kp::runtime
