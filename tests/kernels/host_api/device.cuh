// The device, launches, errors, streams and events.
#include <cooperative_groups.h>

#include <thread>

#include "expect.cuh"

__global__ void __launch_bounds__(64) bounded(char, double, int* out) {
  __shared__ int held[100];
  held[threadIdx.x] = *out;
  __syncthreads();
  *out = held[*out];
}

__global__ void last_shared(int* out, int count) {
  extern __shared__ int dynamic[];
  dynamic[count - 1] = count;
  __syncthreads();
  *out = dynamic[count - 1 - threadIdx.x];
}

__global__ void count_blocks(int* x) {
  if (threadIdx.x == 0) atomicAdd(x, 1);
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) x[1] = x[0];
}

__global__ void allocates(int* out, size_t size) { *out = malloc(size) != nullptr; }

int attribute(cudaDeviceAttr which) {
  int value = -1;
  OK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

CASE(properties) {
  cudaDeviceProp p;
  int value = 0;
  OK(cudaGetDeviceProperties(&p, 0));
  SAME(attribute(cudaDevAttrWarpSize), 32);
  SAME(attribute(cudaDevAttrMaxBlockDimZ), 64);
  SAME(attribute(cudaDevAttrMaxGridDimY), 65535);
  SAME(attribute(cudaDevAttrMaxSharedMemoryPerBlock), 49152);
  SAME(attribute(cudaDevAttrComputeMode), cudaComputeModeDefault);
  SAME(attribute(cudaDevAttrMultiProcessorCount), p.multiProcessorCount);
  SAME(attribute(cudaDevAttrComputeCapabilityMajor), p.major);
  SAME(attribute(cudaDevAttrMaxTexture3DDepth), p.maxTexture3D[2]);
  SAME(attribute(cudaDevAttrMaxTexture2DLinearPitch), p.maxTexture2DLinear[2]);
  SAME(attribute(cudaDevAttrMaxSurface2DLayeredLayers), p.maxSurface2DLayered[2]);
  GIVES(cudaErrorInvalidValue, cudaDeviceGetAttribute(&value, cudaDeviceAttr(0), 0));
  GIVES(cudaErrorInvalidValue, cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  GIVES(cudaErrorInvalidDevice, cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
  GIVES(cudaErrorInvalidDevice, cudaGetDeviceProperties(&p, 99));
  GIVES(cudaErrorInvalidDevice, cudaSetDevice(-1));
  GIVES(cudaErrorPeerAccessUnsupported, cudaDeviceEnablePeerAccess(0, 0));
  GIVES(cudaErrorInvalidValue, cudaSetDeviceFlags(3));
  char bus[32];
  OK(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  OK(cudaDeviceGetByPCIBusId(&value, bus));
  SAME(value, 0);
}

CASE(limits) {
  size_t size = 0;
  OK(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
  SAME(size, 8 << 20);
  OK(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  SAME(size, 1024);
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  int* x = on_device({5, 5});
  allocates<<<1, 1>>>(x, 20 << 20);
  allocates<<<1, 1>>>(x + 1, 200 << 20);
  SAME(fetched(x, 2), {1, 0});
}

CASE(last_error) {
  cudaSetDevice(99);
  OK(cudaSetDevice(0));
  std::thread([] { SAME(cudaGetLastError(), cudaSuccess); }).join();
  SAME(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  SAME(cudaGetLastError(), cudaErrorInvalidDevice);
  SAME(cudaGetLastError(), cudaSuccess);
  SAME(std::string(cudaGetErrorName(cudaErrorAssert)), "cudaErrorAssert");
  SAME(std::string(cudaGetErrorString(cudaErrorMemoryAllocation)), "out of memory");
}

CASE(fault) {
  int* x = on_device({0});
  int count = 0;
  append<<<1, 1>>>(nullptr, 1);
  SAME(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  SAME(cudaGetLastError(), cudaErrorIllegalAddress);
  SAME(cudaGetLastError(), cudaSuccess);
  GIVES(cudaErrorIllegalAddress, cudaMemset(x, 0, 4));
  GIVES(cudaErrorIllegalAddress, cudaMalloc(&x, 4));
  LAUNCH_GIVES(cudaErrorIllegalAddress, append<<<1, 1>>>(x, 1));
  OK(cudaGetDeviceCount(&count));
  OK(cudaGetDevice(&count));
  SAME(attribute(cudaDevAttrWarpSize), 32);
}

CASE(reset) {
  int* x = on_device({9});
  int first = 0;
  OK(cudaMemcpyToSymbol(table, x, sizeof(int), 0, cudaMemcpyDeviceToDevice));
  OK(cudaDeviceReset());
  GIVES(cudaErrorInvalidValue, cudaFree(x));
  OK(cudaMemcpyFromSymbol(&first, table, sizeof first));
  SAME(first, 1);
  x = on_device({4});
  append<<<1, 1>>>(x, 2);
  SAME(fetched(x), {42});
}

int nested_launch(int* x) {
  append<<<1, 2>>>(x, 1);
  return 2;
}

CASE(launches) {
  int* x = on_device({0, 0});
  append<<<1, 1>>>(x, nested_launch(x));
  int digit = 3;
  void* arguments[] = {&x, &digit};
  OK(cudaLaunchKernel(append, 1, 1, arguments));
  OK(cudaLaunchKernel(append, 1, 1, arguments, 0, cudaStreamPerThread));
  cudaLaunchAttribute hint{cudaLaunchAttributePriority};
  const cudaLaunchConfig_t config{1, 1, 0, nullptr, &hint, 1};
  OK(cudaLaunchKernelEx(&config, append, x, 4));
  SAME(fetched(x, 2), {12334, 1});
  LAUNCH_GIVES(cudaErrorInvalidValue, append<<<0, 1>>>(x, 1));
  LAUNCH_GIVES(cudaErrorInvalidValue, append<<<1, 0>>>(x, 1));
  LAUNCH_GIVES(cudaErrorInvalidValue, append<<<1, dim3(33, 32)>>>(x, 1));
  LAUNCH_GIVES(cudaErrorInvalidValue, append<<<1, dim3(1, 1, 65)>>>(x, 1));
  LAUNCH_GIVES(cudaErrorInvalidValue, append<<<dim3(1, 65536), 1>>>(x, 1));
  LAUNCH_GIVES(cudaErrorInvalidValue, bounded<<<1, 65>>>(0, 0, x));
  GIVES(cudaErrorInvalidValue, cudaLaunchKernel(append, 1, 1, nullptr));
  GIVES(cudaErrorInvalidDeviceFunction, cudaLaunchKernel((void*)nullptr, 1, 1, arguments));
}

CASE(function_attributes) {
  cudaFuncAttributes found;
  OK(cudaFuncGetAttributes(&found, bounded));
  SAME(found.maxThreadsPerBlock, 64);
  SAME(found.sharedSizeBytes, 400);
  SAME(found.maxDynamicSharedSizeBytes, 49152 - 400);
  size_t offset = 0, size = 0;
  OK(cudaFuncGetParamInfo((void*)bounded, 1, &offset, &size));
  SAME(Ints({int(offset), int(size)}), {8, 8});
  GIVES(cudaErrorInvalidValue, cudaFuncGetParamInfo((void*)bounded, 3, &offset, &size));
  const char* name = "";
  OK(cudaFuncGetName(&name, append));
  SAME(std::string(name), "_Z6appendPii");

  int* x = on_device({0});
  constexpr auto most = cudaFuncAttributeMaxDynamicSharedMemorySize;
  LAUNCH_GIVES(cudaErrorInvalidValue, last_shared<<<1, 1, 60000>>>(x, 15000));
  GIVES(cudaErrorInvalidValue, cudaFuncSetAttribute(last_shared, most, 1 << 20));
  OK(cudaFuncSetAttribute(last_shared, most, 60000));
  LAUNCH_GIVES(cudaSuccess, last_shared<<<1, 1, 60000>>>(x, 15000));
  SAME(fetched(x), {15000});
}

CASE(occupancy) {
  int blocks = -1, grid = 0, block = 0;
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
  SAME(block, 64);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 2048, 0));
  SAME(blocks, 0);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, last_shared, 32, 60000));
  SAME(blocks, 0);
  GIVES(cudaErrorInvalidValue,
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 0, 0));

  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count_blocks, 256, 0));
  blocks *= attribute(cudaDevAttrMultiProcessorCount);
  int* x = on_device({0, 0});
  void* arguments[] = {&x};
  GIVES(cudaErrorCooperativeLaunchTooLarge,
        cudaLaunchCooperativeKernel(count_blocks, blocks + 1, 256, arguments));
  OK(cudaLaunchCooperativeKernel(count_blocks, blocks, 256, arguments));
  SAME(fetched(x, 2), {blocks, blocks});
}

void append_five(void* x) { *static_cast<int*>(x) = 10 * *static_cast<int*>(x) + 5; }

CASE(streams) {
  int least = 9, greatest = 9, priority = 9;
  unsigned flags = 9;
  cudaStream_t stream;
  OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  OK(cudaStreamGetPriority(stream, &priority));
  OK(cudaStreamGetFlags(stream, &flags));
  SAME(Ints({least, priority, int(flags)}), {0, greatest, cudaStreamNonBlocking});
  int* x = nullptr;
  OK(cudaMallocHost(&x, sizeof(int)));
  *x = 0;
  append<<<1, 1, 0, stream>>>(x, 1);
  OK(cudaLaunchHostFunc(stream, append_five, x));
  append<<<1, 1, 0, stream>>>(x, 2);
  const auto callback = [](cudaStream_t, cudaError_t status, void* data) {
    if (status == cudaSuccess) append_five(data);
  };
  OK(cudaStreamAddCallback(stream, callback, x, 0));
  OK(cudaStreamSynchronize(stream));
  OK(cudaStreamQuery(stream));
  SAME(*x, 1525);
  OK(cudaStreamDestroy(stream));
  GIVES(cudaErrorInvalidValue, cudaStreamCreateWithFlags(&stream, 64));
  GIVES(cudaErrorInvalidResourceHandle, cudaStreamDestroy(nullptr));
}

__global__ void wait_for_flag(volatile int* flag) {
  while (*flag == 0) {
  }
}

CASE(kernel_that_waits_for_the_host) {
  int *x = on_device({0}), *pinned = nullptr;
  OK(cudaMallocHost(&pinned, 2 * sizeof(int)));
  pinned[0] = pinned[1] = 0;
  const cudaStream_t stream = new_stream();
  const cudaEvent_t before = new_event(), after = new_event();
  append<<<1, 1, 0, stream>>>(x, 1);  // a GPU could not load it while the other one runs
  OK(cudaEventRecord(before, stream));
  wait_for_flag<<<1, 1, 0, stream>>>(pinned);
  append<<<1, 1, 0, stream>>>(x, 2);
  OK(cudaMemcpyAsync(pinned + 1, x, sizeof(int), cudaMemcpyDeviceToHost, stream));
  OK(cudaLaunchHostFunc(stream, append_five, pinned + 1));
  OK(cudaEventRecord(after, stream));
  OK(cudaEventSynchronize(before));
  GIVES(cudaErrorNotReady, cudaEventQuery(after));
  GIVES(cudaErrorNotReady, cudaStreamQuery(stream));
  SAME(pinned[1], 0);
  *static_cast<volatile int*>(pinned) = 1;
  OK(cudaEventSynchronize(after));
  SAME(pinned[1], 125);

  wait_for_flag<<<1, 1, 0, stream>>>(nullptr);
  GIVES(cudaErrorIllegalAddress, cudaStreamSynchronize(stream));
}

CASE(events) {
  cudaEvent_t start = new_event(), end = new_event(), untimed = new_event(cudaEventDisableTiming);
  float time = -1;
  OK(cudaEventQuery(start));
  GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, start, end));
  OK(cudaEventRecord(start));
  OK(cudaEventSynchronize(start));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  OK(cudaEventRecord(end));
  OK(cudaEventRecord(untimed));
  OK(cudaStreamWaitEvent(new_stream(), end));
  OK(cudaDeviceSynchronize());
  OK(cudaEventElapsedTime(&time, start, end));
  SAME(time > 19, true);
  GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, start, untimed));
  GIVES(cudaErrorInvalidResourceHandle, cudaEventRecord(nullptr));
  GIVES(cudaErrorIllegalState, cudaEventRecordWithFlags(end, nullptr, cudaEventRecordExternal));
  GIVES(cudaErrorInvalidValue, cudaEventCreateWithFlags(&end, cudaEventInterprocess));
  OK(cudaEventDestroy(start));
}

CASE(threads) {
  std::vector<std::thread> threads;
  Ints results(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&results, i] {
      for (int round = 0; round < 50; ++round) {
        int* x = on_device({i});
        const cudaStream_t stream = new_stream();
        append<<<1, 1, 0, stream>>>(x, 1);
        results[i] += fetched(x)[0];
        OK(cudaStreamDestroy(stream));
        OK(cudaFree(x));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  SAME(results, {50, 550, 1050, 1550});
}
