#include "backends/cpu/runtime/properties.hpp"

#include <algorithm>
#include <cstring>
#include <initializer_list>

#include "backends/cpu/cores/figures.hpp"
#include "backends/cpu/engine/launch.hpp"
#include "backends/cpu/runtime/stand_in.hpp"
#include "model/launch_limits.hpp"

namespace kp::runtime {
namespace {

void set_all(int* values, std::initializer_list<int> given) { std::ranges::copy(given, values); }

void describe_images(cudaDeviceProp& p) {
  p.textureAlignment = p.surfaceAlignment = cuda_alignment;
  p.texturePitchAlignment = 32;
  p.maxTexture1D = 131072;
  p.maxTexture1DMipmap = p.maxTextureCubemap = p.maxSurface1D = p.maxSurfaceCubemap = 32768;
  for (int* each : {p.maxTexture2D, p.maxSurface2D}) set_all(each, {131072, 65536});
  for (int* each : {p.maxTexture2DMipmap, p.maxTexture2DGather}) set_all(each, {32768, 32768});
  set_all(p.maxTexture2DLinear, {131072, 65000, 2097120});
  for (int* each : {p.maxTexture3D, p.maxSurface3D}) set_all(each, {16384, 16384, 16384});
  set_all(p.maxTexture3DAlt, {8192, 8192, 32768});
  for (int* each : {p.maxTexture1DLayered, p.maxSurface1DLayered}) set_all(each, {32768, 2048});
  for (int* each : {p.maxTexture2DLayered, p.maxSurface2DLayered})
    set_all(each, {32768, 32768, 2048});
  for (int* each : {p.maxTextureCubemapLayered, p.maxSurfaceCubemapLayered})
    set_all(each, {32768, 2046});
}

void describe_launches(cudaDeviceProp& p) {
  constexpr int resident = engine::max_resident_blocks;
  p.warpSize = 32;
  p.maxThreadsPerBlock = Limits::device_threads;
  std::ranges::copy(Limits::block, p.maxThreadsDim);
  std::ranges::copy(Limits::grid, p.maxGridSize);
  p.multiProcessorCount = std::min(static_cast<int>(WorkerPool::cores()), resident);
  p.maxBlocksPerMultiProcessor = std::min(32, resident / p.multiProcessorCount);
  p.maxThreadsPerMultiProcessor = 2048;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.sharedMemPerBlock = size_t{48} << 10;
  p.sharedMemPerBlockOptin = Limits().shared;
  p.reservedSharedMemPerBlock = 1024;
  p.sharedMemPerMultiprocessor = p.sharedMemPerBlockOptin + p.reservedSharedMemPerBlock;
  p.cooperativeLaunch = p.streamPrioritiesSupported = p.computePreemptionSupported = 1;
  // Programs choose by these whether to use streams at all.
  p.concurrentKernels = p.asyncEngineCount = 1;
}

void describe_memory(cudaDeviceProp& p) {
  p.totalGlobalMem = system_memory().total;
  p.totalConstMem = 65536;
  p.memPitch = INT32_MAX;
  p.memoryBusWidth = 128;
  p.l2CacheSize = 4 << 20;
  p.persistingL2CacheMaxSize = p.l2CacheSize / 4 * 3;
  p.accessPolicyMaxWindowSize = (128 << 20) - 4096;
  p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  p.unifiedAddressing = p.canMapHostMemory = p.hostNativeAtomicSupported = 1;
  p.managedMemory = p.concurrentManagedAccess = p.directManagedMemAccessFromHost = 1;
  p.hostRegisterSupported = p.hostRegisterReadOnlySupported = 1;
  p.canUseHostPointerForRegisteredMem = p.memoryPoolsSupported = 1;
  p.deviceNumaId = -1;
}

cudaDeviceProp describe_device() {
  cudaDeviceProp p{};
  cpu_name().copy(p.name, sizeof p.name - 1);
  std::memcpy(p.uuid.bytes, "Kernport CPU", sizeof "Kernport CPU");
  p.major = 8;
  describe_launches(p);
  describe_memory(p);
  describe_images(p);
  return p;
}

/// Indexed by cudaDeviceAttr. Those that are not set here are features that the device lacks.
struct AttributeTable : std::array<int, cudaDevAttrMax> {
  AttributeTable() : array{} {
    set_launch_attributes(properties());
    set_memory_attributes(properties());
    set_image_attributes(properties());
  }

  void set(cudaDeviceAttr attribute, size_t value) { at(attribute) = static_cast<int>(value); }
  void set(cudaDeviceAttr attribute, int value) { at(attribute) = value; }
  /// For attributes whose numbers follow one another, as those of width, height and depth do.
  template <size_t Count>
  void set(cudaDeviceAttr first, const int (&values)[Count]) {
    std::ranges::copy(values, begin() + first);
  }

  void set_launch_attributes(const cudaDeviceProp& p) {
    set(cudaDevAttrComputeCapabilityMajor, p.major);
    set(cudaDevAttrComputeCapabilityMinor, p.minor);
    set(cudaDevAttrClockRate, 1'000'000);  // in kHz: clock() counts nanoseconds
    set(cudaDevAttrSingleToDoublePrecisionPerfRatio, 2);
    set(cudaDevAttrWarpSize, p.warpSize);
    set(cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock);
    set(cudaDevAttrMaxBlockDimX, p.maxThreadsDim);
    set(cudaDevAttrMaxGridDimX, p.maxGridSize);
    set(cudaDevAttrMultiProcessorCount, p.multiProcessorCount);
    set(cudaDevAttrMaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor);
    set(cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor);
    set(cudaDevAttrMaxRegistersPerBlock, p.regsPerBlock);
    set(cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor);
    set(cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock);
    set(cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin);
    set(cudaDevAttrReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock);
    set(cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor);
    set(cudaDevAttrCooperativeLaunch, p.cooperativeLaunch);
    set(cudaDevAttrStreamPrioritiesSupported, p.streamPrioritiesSupported);
    set(cudaDevAttrComputePreemptionSupported, p.computePreemptionSupported);
    set(cudaDevAttrConcurrentKernels, p.concurrentKernels);
    set(cudaDevAttrAsyncEngineCount, p.asyncEngineCount);
    set(cudaDevAttrGpuOverlap, p.asyncEngineCount);
  }

  void set_memory_attributes(const cudaDeviceProp& p) {
    set(cudaDevAttrTotalConstantMemory, p.totalConstMem);
    set(cudaDevAttrMaxPitch, p.memPitch);
    set(cudaDevAttrMemoryClockRate, 1'600'000);  // nominal, as the bus and the cache are
    set(cudaDevAttrGlobalMemoryBusWidth, p.memoryBusWidth);
    set(cudaDevAttrL2CacheSize, p.l2CacheSize);
    set(cudaDevAttrMaxPersistingL2CacheSize, p.persistingL2CacheMaxSize);
    set(cudaDevAttrMaxAccessPolicyWindowSize, p.accessPolicyMaxWindowSize);
    set(cudaDevAttrGlobalL1CacheSupported, p.globalL1CacheSupported);
    set(cudaDevAttrLocalL1CacheSupported, p.localL1CacheSupported);
    set(cudaDevAttrUnifiedAddressing, p.unifiedAddressing);
    set(cudaDevAttrCanMapHostMemory, p.canMapHostMemory);
    set(cudaDevAttrHostNativeAtomicSupported, p.hostNativeAtomicSupported);
    set(cudaDevAttrManagedMemory, p.managedMemory);
    set(cudaDevAttrConcurrentManagedAccess, p.concurrentManagedAccess);
    set(cudaDevAttrDirectManagedMemAccessFromHost, p.directManagedMemAccessFromHost);
    set(cudaDevAttrHostRegisterSupported, p.hostRegisterSupported);
    set(cudaDevAttrHostRegisterReadOnlySupported, p.hostRegisterReadOnlySupported);
    set(cudaDevAttrCanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem);
    set(cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported);
    set(cudaDevAttrHostMemoryPoolsSupported, p.memoryPoolsSupported);
    set(cudaDevAttrHostNumaMemoryPoolsSupported, p.memoryPoolsSupported);
    set(cudaDevAttrMemSyncDomainCount, 1);
    set(cudaDevAttrNumaId, p.deviceNumaId);
  }

  void set_image_attributes(const cudaDeviceProp& p) {
    set(cudaDevAttrTextureAlignment, p.textureAlignment);
    set(cudaDevAttrTexturePitchAlignment, p.texturePitchAlignment);
    set(cudaDevAttrMaxTexture1DWidth, p.maxTexture1D);
    set(cudaDevAttrMaxTexture1DLinearWidth, max_linear_texels);
    set(cudaDevAttrMaxTexture1DMipmappedWidth, p.maxTexture1DMipmap);
    set(cudaDevAttrMaxTexture1DLayeredWidth, p.maxTexture1DLayered);
    set(cudaDevAttrMaxTexture2DWidth, p.maxTexture2D);
    set(cudaDevAttrMaxTexture2DLinearWidth, p.maxTexture2DLinear);
    set(cudaDevAttrMaxTexture2DMipmappedWidth, p.maxTexture2DMipmap);
    set(cudaDevAttrMaxTexture2DGatherWidth, p.maxTexture2DGather);
    set(cudaDevAttrMaxTexture2DLayeredWidth, p.maxTexture2DLayered);
    set(cudaDevAttrMaxTexture3DWidth, p.maxTexture3D);
    set(cudaDevAttrMaxTexture3DWidthAlt, p.maxTexture3DAlt);
    set(cudaDevAttrMaxTextureCubemapWidth, p.maxTextureCubemap);
    set(cudaDevAttrMaxTextureCubemapLayeredWidth, p.maxTextureCubemapLayered);
    set(cudaDevAttrSurfaceAlignment, p.surfaceAlignment);
    set(cudaDevAttrMaxSurface1DWidth, p.maxSurface1D);
    set(cudaDevAttrMaxSurface1DLayeredWidth, p.maxSurface1DLayered);
    set(cudaDevAttrMaxSurface2DWidth, p.maxSurface2D);
    set(cudaDevAttrMaxSurface2DLayeredWidth, p.maxSurface2DLayered);
    set(cudaDevAttrMaxSurface3DWidth, p.maxSurface3D);
    set(cudaDevAttrMaxSurfaceCubemapWidth, p.maxSurfaceCubemap);
    set(cudaDevAttrMaxSurfaceCubemapLayeredWidth, p.maxSurfaceCubemapLayered);
  }
};

}  // namespace

const cudaDeviceProp& properties() {
  static const cudaDeviceProp described = describe_device();
  return described;
}

void require_device(int device) { require(device == 0, cudaErrorInvalidDevice); }

void require_location(const cudaMemLocation& location) {
  require(location.type >= cudaMemLocationTypeDevice &&
          location.type <= cudaMemLocationTypeHostNumaCurrent);
  if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
}

STAND_IN_DESPITE_FAULT(cudaGetDeviceProperties, cudaDeviceProp* result, int device) {
  require(result);
  require_device(device);
  *result = properties();
}

STAND_IN_DESPITE_FAULT(cudaDeviceGetAttribute, int* value, cudaDeviceAttr attribute, int device) {
  require_device(device);
  require(attribute > 0 && attribute < cudaDevAttrMax);
  pointee(value) = lasting<AttributeTable>()[attribute];
}

STAND_IN(cudaDeviceGetTexture1DLinearMaxWidth, size_t* width, const cudaChannelFormatDesc* format,
         int device) {
  require_device(device);
  require(format);
  pointee(width) = max_linear_texels;
}

}  // namespace kp::runtime
