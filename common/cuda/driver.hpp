#pragma once

#include <cudaTypedefs.h>

#include <atomic>
#include <string>

#include "support/likely.hpp"

static_assert(CUDA_VERSION >= 13000, "the loader is compiled with the headers of CUDA 13");

namespace kp {

/// The oldest driver that Kernport runs on, and the version of CUDA that it came with.
inline constexpr int oldest_driver = 525;
inline constexpr int oldest_driver_cuda = 12000;

/// The newest CUDA version that the driver supports, such as 13000; 0 if there is none.
int driver_cuda();
/// The same as "13.0", or empty.
std::string driver_version();

/// The driver's function, as that version of CUDA had it. Null if the driver is older.
void* find_driver_function(const char* name, int version);

// NOLINTBEGIN(bugprone-macro-parentheses): these declare the member
#define KP_DRIVER_FUNCTION(name, version, member) \
  static_assert((version) <= oldest_driver_cuda); \
  PFN_##name##_v##version member =                \
      reinterpret_cast<PFN_##name##_v##version>(require(#name, version))
#define KP_LATER_DRIVER_FUNCTION(name, version, member) \
  PFN_##name##_v##version member =                      \
      reinterpret_cast<PFN_##name##_v##version>(find_driver_function(#name, version))
// NOLINTEND(bugprone-macro-parentheses)

/// All that Kernport calls of the driver. It does without CUDA's runtime, which would refuse any
/// driver that is older than itself.
struct Driver {
  /// Fails if there is no driver, or one that is too old.
  static const Driver& get() {
    const Driver* known = found.load(std::memory_order_acquire);
    return usually(known) ? *known : find_all();
  }
  static const Driver& find_all();
  static inline std::atomic<const Driver*> found;
  static void* require(const char* name, int version);

  KP_DRIVER_FUNCTION(cuInit, 2000, start);
  KP_DRIVER_FUNCTION(cuDeviceGetCount, 2000, device_count);
  KP_DRIVER_FUNCTION(cuDeviceGet, 2000, device_get);
  KP_DRIVER_FUNCTION(cuDeviceGetName, 2000, device_name);
  KP_DRIVER_FUNCTION(cuDeviceGetAttribute, 2000, device_attribute);
  KP_DRIVER_FUNCTION(cuDeviceTotalMem, 3020, device_memory);
  KP_DRIVER_FUNCTION(cuDeviceCanAccessPeer, 4000, can_access_peer);
  KP_DRIVER_FUNCTION(cuDevicePrimaryCtxRetain, 7000, primary_context_retain);
  KP_DRIVER_FUNCTION(cuCtxGetCurrent, 4000, context_get);
  KP_DRIVER_FUNCTION(cuCtxSetCurrent, 4000, context_set);
  KP_DRIVER_FUNCTION(cuCtxGetId, 12000, context_id);
  KP_DRIVER_FUNCTION(cuCtxSynchronize, 2000, context_synchronize);
  KP_DRIVER_FUNCTION(cuCtxEnablePeerAccess, 4000, enable_peer_access);

  KP_DRIVER_FUNCTION(cuStreamCreateWithPriority, 5050, stream_create);
  KP_DRIVER_FUNCTION(cuStreamDestroy, 4000, stream_destroy);
  KP_DRIVER_FUNCTION(cuStreamGetPriority, 5050, stream_priority);
  KP_DRIVER_FUNCTION(cuStreamGetAttribute, 11000, stream_attribute);
  KP_DRIVER_FUNCTION(cuStreamGetCtx, 9020, stream_context);
  KP_DRIVER_FUNCTION(cuStreamQuery, 2000, stream_query);
  KP_DRIVER_FUNCTION(cuStreamSynchronize, 2000, stream_synchronize);
  KP_DRIVER_FUNCTION(cuStreamWaitEvent, 3020, stream_wait);
  KP_DRIVER_FUNCTION(cuStreamIsCapturing, 10000, capture_status);
  KP_DRIVER_FUNCTION(cuStreamGetCaptureInfo, 11030, capture_info);
  KP_DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode, 10010, exchange_capture_mode);
  KP_DRIVER_FUNCTION(cuEventCreate, 2000, event_create);
  KP_DRIVER_FUNCTION(cuEventDestroy, 4000, event_destroy);
  KP_DRIVER_FUNCTION(cuEventRecord, 2000, event_record);
  KP_DRIVER_FUNCTION(cuEventQuery, 2000, event_query);
  KP_DRIVER_FUNCTION(cuEventSynchronize, 2000, event_synchronize);
  KP_DRIVER_FUNCTION(cuEventElapsedTime, 2000, elapsed_time);

  KP_DRIVER_FUNCTION(cuMemAlloc, 3020, allocate);
  KP_DRIVER_FUNCTION(cuMemAllocManaged, 6000, allocate_managed);
  KP_DRIVER_FUNCTION(cuMemHostAlloc, 2020, allocate_pinned);
  KP_DRIVER_FUNCTION(cuMemFree, 3020, free);
  KP_DRIVER_FUNCTION(cuMemFreeHost, 2000, free_pinned);
  KP_DRIVER_FUNCTION(cuMemGetInfo, 3020, memory_figures);
  KP_DRIVER_FUNCTION(cuMemAllocFromPoolAsync, 11020, pool_allocate);
  KP_DRIVER_FUNCTION(cuMemFreeAsync, 11020, pool_free);
  KP_DRIVER_FUNCTION(cuMemPoolCreate, 11020, pool_create);
  KP_DRIVER_FUNCTION(cuMemPoolGetAttribute, 11020, pool_get_attribute);
  KP_DRIVER_FUNCTION(cuMemPoolSetAttribute, 11020, pool_set_attribute);
  KP_DRIVER_FUNCTION(cuMemPoolSetAccess, 11020, pool_set_access);
  KP_DRIVER_FUNCTION(cuMemPoolTrimTo, 11020, pool_trim);
  KP_DRIVER_FUNCTION(cuPointerGetAttributes, 7000, pointer_attributes);
  KP_DRIVER_FUNCTION(cuMemcpyHtoD, 3020, upload);
  KP_DRIVER_FUNCTION(cuMemcpyDtoH, 3020, download);
  KP_DRIVER_FUNCTION(cuMemcpyHtoDAsync, 3020, queue_upload);
  KP_DRIVER_FUNCTION(cuMemcpyAsync, 4000, copy);
  KP_DRIVER_FUNCTION(cuMemcpyPeerAsync, 4000, copy_to_peer);
  KP_DRIVER_FUNCTION(cuMemcpy3DAsync, 3020, copy_box);
  KP_DRIVER_FUNCTION(cuMemcpy3DPeerAsync, 4000, copy_box_to_peer);
  KP_DRIVER_FUNCTION(cuMemsetD8Async, 3020, set_8);
  KP_DRIVER_FUNCTION(cuMemsetD16Async, 3020, set_16);
  KP_DRIVER_FUNCTION(cuMemsetD32Async, 3020, set_32);
  KP_DRIVER_FUNCTION(cuArray3DCreate, 3020, array_create);
  KP_DRIVER_FUNCTION(cuArrayDestroy, 2000, array_destroy);
  KP_DRIVER_FUNCTION(cuTexObjectCreate, 5000, texture_create);
  KP_DRIVER_FUNCTION(cuTexObjectDestroy, 5000, texture_destroy);
  KP_DRIVER_FUNCTION(cuSurfObjectCreate, 5000, surface_create);
  KP_DRIVER_FUNCTION(cuSurfObjectDestroy, 5000, surface_destroy);

  KP_DRIVER_FUNCTION(cuModuleLoadDataEx, 2010, module_load);
  KP_DRIVER_FUNCTION(cuModuleUnload, 2000, module_unload);
  KP_DRIVER_FUNCTION(cuModuleGetFunction, 2000, module_function);
  KP_DRIVER_FUNCTION(cuModuleGetGlobal, 3020, module_variable);
  KP_DRIVER_FUNCTION(cuFuncGetAttribute, 2020, function_get_attribute);
  KP_DRIVER_FUNCTION(cuFuncSetAttribute, 9000, function_set_attribute);
  KP_DRIVER_FUNCTION(cuLaunchKernelEx, 11060, launch);
  KP_DRIVER_FUNCTION(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, occupancy);
  KP_DRIVER_FUNCTION(cuOccupancyMaxPotentialBlockSize, 6050, best_block);

  KP_DRIVER_FUNCTION(cuGraphCreate, 10000, graph_create);
  KP_DRIVER_FUNCTION(cuGraphDestroy, 10000, graph_destroy);
  KP_DRIVER_FUNCTION(cuGraphAddKernelNode, 12000, add_kernel_node);
  KP_DRIVER_FUNCTION(cuGraphKernelNodeSetAttribute, 11000, set_node_attribute);
  KP_DRIVER_FUNCTION(cuGraphAddMemcpyNode, 10000, add_copy_node);
  KP_DRIVER_FUNCTION(cuGraphAddMemsetNode, 10000, add_set_node);
  KP_DRIVER_FUNCTION(cuGraphInstantiateWithFlags, 11040, graph_instantiate);
  KP_DRIVER_FUNCTION(cuGraphExecKernelNodeSetParams, 12000, set_kernel_node);
  KP_DRIVER_FUNCTION(cuGraphExecDestroy, 10000, executable_destroy);
  KP_DRIVER_FUNCTION(cuGraphLaunch, 10000, graph_launch);
  KP_DRIVER_FUNCTION(cuUserObjectCreate, 11030, user_object_create);
  KP_DRIVER_FUNCTION(cuGraphRetainUserObject, 11030, graph_retain);

  // These may be null.
  KP_LATER_DRIVER_FUNCTION(cuFuncGetParamInfo, 12040, function_parameter);
  KP_LATER_DRIVER_FUNCTION(cuCtxRecordEvent, 12050, context_record);
};

inline CUdeviceptr device_address(const void* address) {
  return reinterpret_cast<CUdeviceptr>(address);
}

}  // namespace kp
