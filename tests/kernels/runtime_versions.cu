// Calls the functions of CUDA's runtime whose form changed in version 13, in the toolkit's own
// form.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define EXPECT(condition) \
  if (!(condition)) std::exit((std::printf("line %d\n", __LINE__), 1))
#define OK(call) EXPECT((call) == cudaSuccess)
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

/// Shows a write past the struct's end.
template <class T>
struct Guarded {
  T value;
  long guard[16] = {-1, -1, -1, -1};
  bool is_intact() const { return guard[0] == -1 && guard[3] == -1; }
};

__global__ void fetch(cudaTextureObject_t texture, int* out) {
  out[1] = tex1Dfetch<int>(texture, 0);
}

static size_t attribute(cudaDeviceAttr which) {
  int value = -1;
  OK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

static void compare_properties() {
  Guarded<cudaDeviceProp> guarded;
  const cudaDeviceProp& p = guarded.value;
  OK(cudaGetDeviceProperties(&guarded.value, 0));
  EXPECT(guarded.is_intact());
#define SAME(field, name) EXPECT(static_cast<size_t>(p.field) == attribute(cudaDevAttr##name))
  SAME(major, ComputeCapabilityMajor);
  SAME(texturePitchAlignment, TexturePitchAlignment);
  SAME(multiProcessorCount, MultiProcessorCount);
  SAME(canMapHostMemory, CanMapHostMemory);
  SAME(maxTexture1DMipmap, MaxTexture1DMipmappedWidth);
  SAME(maxTexture2D[1], MaxTexture2DHeight);
  SAME(surfaceAlignment, SurfaceAlignment);
  SAME(unifiedAddressing, UnifiedAddressing);
  SAME(l2CacheSize, L2CacheSize);
  SAME(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
  SAME(concurrentManagedAccess, ConcurrentManagedAccess);
  SAME(cooperativeLaunch, CooperativeLaunch);
  SAME(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
  SAME(memoryPoolsSupported, MemoryPoolsSupported);
#if CUDART_VERSION < 13000
  SAME(clockRate, ClockRate);
  SAME(deviceOverlap, GpuOverlap);
  SAME(computeMode, ComputeMode);
  SAME(memoryClockRate, MemoryClockRate);
  SAME(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio);
#endif
}

static void use_memory() {
  int* x = nullptr;
  OK(cudaMallocManaged(&x, 4096));
  x[0] = 42;
#if CUDART_VERSION >= 13000
  OK(cudaMemAdvise(x, 4096, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost}));
  OK(cudaMemPrefetchAsync(x, 4096, {cudaMemLocationTypeDevice, 0}, 0));
#else
  OK(cudaMemAdvise(x, 4096, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
  OK(cudaMemPrefetchAsync(x, 4096, 0));
  OK(cudaThreadSynchronize());
#endif
  int preferred = 0;
  OK(cudaMemRangeGetAttribute(&preferred, 4, cudaMemRangeAttributePreferredLocation, x, 4096));
  Guarded<cudaPointerAttributes> pointer;
  OK(cudaPointerGetAttributes(&pointer.value, x));
  EXPECT(preferred == cudaCpuDeviceId && pointer.is_intact() && pointer.value.hostPointer == x);

  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {x, cudaCreateChannelDesc<int>(), 4};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  Guarded<cudaResourceDesc> read;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  OK(cudaGetTextureObjectResourceDesc(&read.value, texture));
  fetch<<<1, 1>>>(texture, x);
  OK(cudaDeviceSynchronize());
  EXPECT(read.is_intact() && read.value.res.linear.devPtr == x && x[1] == 42);
}

static void use_graphs() {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* last = nullptr;
  cudaGraphNode_t a, b, from, to;
  cudaGraphNodeParams empty{cudaGraphNodeTypeEmpty};
  size_t count = 9;
  OK(cudaStreamCreate(&stream));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph));
  OK(cudaGraphAddNode(&a, graph, nullptr, NO_EDGE_DATA 0, &empty));
  OK(cudaGraphAddNode(&b, graph, &a, NO_EDGE_DATA 1, &empty));
  OK(cudaStreamUpdateCaptureDependencies(stream, &b, NO_EDGE_DATA 1, 0));
  OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &last, NO_EDGE_DATA & count));
  EXPECT(count == 1 && last[0] == b);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphRemoveDependencies(graph, &a, &b, NO_EDGE_DATA 1));
  OK(cudaGraphAddDependencies(graph, &b, &a, NO_EDGE_DATA 1));
  OK(cudaGraphGetEdges(graph, &from, &to, NO_EDGE_DATA & count));
  EXPECT(count == 1 && from == b && to == a);
  OK(cudaGraphNodeGetDependencies(a, &from, NO_EDGE_DATA & count));
  OK(cudaGraphNodeGetDependentNodes(b, &to, NO_EDGE_DATA & count));
  EXPECT(from == b && to == a);
}

int main() {
  compare_properties();
  use_memory();
  use_graphs();
  std::puts("all agree");
}
