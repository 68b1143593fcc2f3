// A program that prints, as JSON, what NVIDIA's own runtime says of GPU 0.
#include <cstdio>

#include "sgc.cu"

void print(const char* name, long value) { std::printf("\"%s\": %ld,\n", name, value); }

template <int size>
void print(const char* name, const int (&values)[size]) {
  std::printf("\"%s\": [", name);
  for (int i = 0; i < size; ++i) std::printf("%s%d", i ? ", " : "", values[i]);
  std::puts("],");
}

int attribute(cudaDeviceAttr which) {
  int value = -1;
  cudaDeviceGetAttribute(&value, which, 0);
  return value;
}

long limit_after_setting(cudaLimit limit, size_t value) {
  cudaDeviceSetLimit(limit, value);
  cudaDeviceGetLimit(&value, limit);
  return value;
}

#define SHOW(member) print(#member, it.member)

void print_device(const cudaDeviceProp& it) {
  SHOW(totalGlobalMem), SHOW(sharedMemPerBlock), SHOW(regsPerBlock), SHOW(warpSize), SHOW(memPitch);
  SHOW(maxThreadsPerBlock), SHOW(maxThreadsDim), SHOW(maxGridSize), SHOW(totalConstMem);
  SHOW(major), SHOW(minor), SHOW(textureAlignment), SHOW(texturePitchAlignment);
  SHOW(multiProcessorCount), SHOW(integrated), SHOW(canMapHostMemory), SHOW(maxTexture1D);
  SHOW(maxTexture2D), SHOW(maxTexture2DLinear), SHOW(maxTexture2DGather), SHOW(maxTexture3D);
  SHOW(maxTextureCubemap), SHOW(maxTexture1DLayered), SHOW(maxTexture2DLayered);
  SHOW(maxTextureCubemapLayered), SHOW(maxSurface1D), SHOW(maxSurface2D), SHOW(maxSurface3D);
  SHOW(maxSurface1DLayered), SHOW(maxSurface2DLayered), SHOW(maxSurfaceCubemap);
  SHOW(maxSurfaceCubemapLayered), SHOW(surfaceAlignment), SHOW(concurrentKernels), SHOW(ECCEnabled);
  SHOW(pciBusID), SHOW(pciDeviceID), SHOW(pciDomainID), SHOW(tccDriver), SHOW(asyncEngineCount);
  SHOW(unifiedAddressing), SHOW(l2CacheSize), SHOW(maxThreadsPerMultiProcessor);
  print("globalMemoryBusWidth", it.memoryBusWidth);
  print("clockRate", attribute(cudaDevAttrClockRate));
  print("memoryClockRate", attribute(cudaDevAttrMemoryClockRate));
  print("computeMode", attribute(cudaDevAttrComputeMode));
  print("deviceOverlap", attribute(cudaDevAttrGpuOverlap));
  print("kernelExecTimeoutEnabled", attribute(cudaDevAttrKernelExecTimeout));
  print("maxTexture1DLinear", attribute(cudaDevAttrMaxTexture1DLinearWidth));
  std::printf("\"name\": \"%s\"", it.name);
}

void print_function(const cudaFuncAttributes& it) {
  SHOW(sharedSizeBytes), SHOW(constSizeBytes), SHOW(localSizeBytes), SHOW(maxThreadsPerBlock);
  SHOW(numRegs), SHOW(ptxVersion);
  std::printf("\"binaryVersion\": %d", it.binaryVersion);
}

int main() {
  int version = 0, devices = 0, attributes[43], caches[3];
  cudaDriverGetVersion(&version);
  cudaGetDeviceCount(&devices);
  for (int i = 0; i < 43; ++i) attributes[i] = attribute(cudaDeviceAttr(i + 1));
  for (int i = 0; i < 3; ++i) {
    cudaFuncCache cache = cudaFuncCache(i);
    cudaDeviceSetCacheConfig(cache);
    cudaDeviceGetCacheConfig(&cache);
    caches[i] = cache;
  }
  std::puts("{");
  print("version", version), print("count", devices);
  print("attributes", attributes), print("caches", caches);
  print("STACK_SIZE", limit_after_setting(cudaLimitStackSize, 2048));
  print("PRINTF_FIFO_SIZE", limit_after_setting(cudaLimitPrintfFifoSize, 32 << 20));
  print("MALLOC_HEAP_SIZE", limit_after_setting(cudaLimitMallocHeapSize, 16 << 20));

  cudaDeviceProp device{};
  cudaFuncAttributes function{};
  cudaGetDeviceProperties(&device, 0);
  cudaFuncGetAttributes(&function, tiled);
  std::puts("\"device\": {");
  print_device(device);
  std::puts("}, \"tiled\": {");
  print_function(function);
  std::puts("}}");
  const cudaError_t error = cudaGetLastError();
  if (error) std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
}
