// The functions whose parameters were different in CUDA 12. Each calls the stand-in for CUDA 13's.
#include "backends/cpu/runtime/cuda12.hpp"

#include <array>
#include <cstring>

#include "backends/cpu/runtime/runtime.hpp"
#include "backends/cpu/runtime/stand_in.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SINCE_13(name) \
  reinterpret_cast<decltype(&::name)>(find_function(PerThread ? #name "_ptsz" : #name))
#define IN_CUDA_12(name, ...)                                                 \
  template <bool PerThread>                                                   \
  cudaError_t old_##name(__VA_ARGS__);                                        \
  const Symbol old_symbol_##name("cuda12:" #name, checked(old_##name<false>), \
                                 checked(old_##name<true>));                  \
  template <bool PerThread>                                                   \
  cudaError_t old_##name(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace kp::runtime {
namespace {

constexpr size_t old_properties_size = 1032;
constexpr size_t old_pointer_attributes_size = 24;
constexpr size_t old_resource_size = 64;

/// Fields of cudaDeviceProp that followed one another in CUDA 12 too, and where they began there.
struct FieldRun {
  size_t begin, end, old_begin;
};
#define FIELDS(first, last, old_begin)                                                             \
  FieldRun {                                                                                       \
    offsetof(cudaDeviceProp, first), offsetof(cudaDeviceProp, last) + sizeof cudaDeviceProp::last, \
        old_begin                                                                                  \
  }
constexpr std::array field_runs{FIELDS(name, texturePitchAlignment, 0),
                                FIELDS(multiProcessorCount, multiProcessorCount, 388),
                                FIELDS(integrated, canMapHostMemory, 396),
                                FIELDS(maxTexture1D, maxTexture1DMipmap, 408),
                                FIELDS(maxTexture2D, unifiedAddressing, 420),
                                FIELDS(memoryBusWidth, localL1CacheSupported, 612),
                                FIELDS(sharedMemPerMultiprocessor, hostNativeAtomicSupported, 640),
                                FIELDS(pageableMemoryAccess, cooperativeLaunch, 672),
                                FIELDS(sharedMemPerBlockOptin, unifiedFunctionPointers, 696)};

/// The fields that are now only attributes, where they are not 0.
constexpr std::array<std::pair<cudaDeviceAttr, size_t>, 5> dropped_fields{
    {{cudaDevAttrClockRate, 348},
     {cudaDevAttrGpuOverlap, 384},
     {cudaDevAttrMaxTexture1DLinearWidth, 416},
     {cudaDevAttrMemoryClockRate, 608},
     {cudaDevAttrSingleToDoublePrecisionPerfRatio, 668}}};

IN_CUDA_12(cudaGetDeviceProperties_v2, std::byte* old, int device) {
  cudaDeviceProp now{};
  const cudaError_t error = SINCE_13(cudaGetDeviceProperties)(old ? &now : nullptr, device);
  if (error != cudaSuccess || !old) return error;
  std::memset(old, 0, old_properties_size);
  for (const FieldRun& run : field_runs)
    std::memcpy(old + run.old_begin, reinterpret_cast<std::byte*>(&now) + run.begin,
                run.end - run.begin);
  for (const auto& [attribute, offset] : dropped_fields)
    SINCE_13(cudaDeviceGetAttribute)(reinterpret_cast<int*>(old + offset), attribute, device);
  return cudaSuccess;
}

/// For a result whose struct has since grown at its end.
template <class Struct, class Argument>
cudaError_t give_start(cudaError_t (*get)(Struct*, Argument), void* old, size_t size,
                       Argument argument) {
  Struct now{};
  const cudaError_t error = get(old ? &now : nullptr, argument);
  if (error == cudaSuccess && old) std::memcpy(old, &now, size);
  return error;
}

IN_CUDA_12(cudaPointerGetAttributes, void* old, const void* address) {
  return give_start(SINCE_13(cudaPointerGetAttributes), old, old_pointer_attributes_size, address);
}

IN_CUDA_12(cudaGetTextureObjectResourceDesc, void* old, cudaTextureObject_t texture) {
  return give_start(SINCE_13(cudaGetTextureObjectResourceDesc), old, old_resource_size, texture);
}

IN_CUDA_12(cudaGetSurfaceObjectResourceDesc, void* old, cudaSurfaceObject_t surface) {
  return give_start(SINCE_13(cudaGetSurfaceObjectResourceDesc), old, old_resource_size, surface);
}

const cudaResourceDesc* widened(const void* old, cudaResourceDesc& now) {
  return old ? static_cast<cudaResourceDesc*>(std::memcpy(&now, old, old_resource_size)) : nullptr;
}

IN_CUDA_12(cudaCreateTextureObject, cudaTextureObject_t* texture, const void* resource,
           const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  cudaResourceDesc now{};
  return SINCE_13(cudaCreateTextureObject)(texture, widened(resource, now), sampling, view);
}

IN_CUDA_12(cudaCreateSurfaceObject, cudaSurfaceObject_t* surface, const void* resource) {
  cudaResourceDesc now{};
  return SINCE_13(cudaCreateSurfaceObject)(surface, widened(resource, now));
}

cudaMemLocation location_for(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

IN_CUDA_12(cudaMemAdvise, const void* address, size_t size, cudaMemoryAdvise advice, int device) {
  return SINCE_13(cudaMemAdvise)(address, size, advice, location_for(device));
}

IN_CUDA_12(cudaMemPrefetchAsync, const void* address, size_t size, int device,
           cudaStream_t stream) {
  return SINCE_13(cudaMemPrefetchAsync)(address, size, location_for(device), 0, stream);
}

IN_CUDA_12(cudaMemcpyBatchAsync, void** to, void** from, size_t* sizes, size_t count,
           cudaMemcpyAttributes* hints, size_t* first_indices, size_t hint_count, size_t* failed,
           cudaStream_t stream) {
  set_if_given(failed, SIZE_MAX);
  return SINCE_13(cudaMemcpyBatchAsync)(to, from, sizes, count, hints, first_indices, hint_count,
                                        stream);
}

// These had no data for edges.

IN_CUDA_12(cudaGraphAddNode, cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
           size_t count, cudaGraphNodeParams* parameters) {
  return SINCE_13(cudaGraphAddNode)(node, graph, after, nullptr, count, parameters);
}

IN_CUDA_12(cudaGraphAddDependencies, cudaGraph_t graph, const cudaGraphNode_t* from,
           const cudaGraphNode_t* to, size_t count) {
  return SINCE_13(cudaGraphAddDependencies)(graph, from, to, nullptr, count);
}

IN_CUDA_12(cudaGraphRemoveDependencies, cudaGraph_t graph, const cudaGraphNode_t* from,
           const cudaGraphNode_t* to, size_t count) {
  return SINCE_13(cudaGraphRemoveDependencies)(graph, from, to, nullptr, count);
}

IN_CUDA_12(cudaGraphGetEdges, cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
           size_t* count) {
  return SINCE_13(cudaGraphGetEdges)(graph, from, to, nullptr, count);
}

IN_CUDA_12(cudaGraphNodeGetDependencies, cudaGraphNode_t node, cudaGraphNode_t* nodes,
           size_t* count) {
  return SINCE_13(cudaGraphNodeGetDependencies)(node, nodes, nullptr, count);
}

IN_CUDA_12(cudaGraphNodeGetDependentNodes, cudaGraphNode_t node, cudaGraphNode_t* nodes,
           size_t* count) {
  return SINCE_13(cudaGraphNodeGetDependentNodes)(node, nodes, nullptr, count);
}

IN_CUDA_12(cudaStreamGetCaptureInfo_v2, cudaStream_t stream, cudaStreamCaptureStatus* status,
           unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** after,
           size_t* count) {
  return SINCE_13(cudaStreamGetCaptureInfo)(stream, status, id, graph, after, nullptr, count);
}

IN_CUDA_12(cudaStreamUpdateCaptureDependencies, cudaStream_t stream, cudaGraphNode_t* after,
           size_t count, unsigned flags) {
  return SINCE_13(cudaStreamUpdateCaptureDependencies)(stream, after, nullptr, count, flags);
}

/// Earlier names for the same functions.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> renamed_functions{
    {{"cudaThreadSynchronize", "cudaDeviceSynchronize"},
     {"cudaThreadExit", "cudaDeviceReset"},
     {"cudaThreadGetLimit", "cudaDeviceGetLimit"},
     {"cudaThreadSetLimit", "cudaDeviceSetLimit"},
     {"cudaThreadGetCacheConfig", "cudaDeviceGetCacheConfig"},
     {"cudaThreadSetCacheConfig", "cudaDeviceSetCacheConfig"}}};

}  // namespace

std::string_view name_since_cuda12(std::string_view prefixed) {
  if (find_symbol(prefixed)) return prefixed;
  const std::string_view name = prefixed.substr(cuda12_prefix.size());
  for (const auto& [old, now] : renamed_functions) {
    if (name == old) return now;
  }
  // A function's latest form has lost its suffix.
  return name.ends_with("_v2") || name.ends_with("_v3") ? name.substr(0, name.size() - 3) : name;
}

}  // namespace kp::runtime

#undef FIELDS
#undef IN_CUDA_12
#undef SINCE_13
