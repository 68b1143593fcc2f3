// Kernels that launch kernels, and call the rest of CUDA's runtime. It needs -rdc=true.

/// The first element of a log counts the others.
__global__ void __launch_bounds__(64) note(int* log, int value) {
  log[atomicAdd(log, 1) + 1] = value;
}

__global__ void notes_three(int* log, int first) {
  log[atomicAdd(log, 1) + 1] = first;
  note<<<1, 1, 0, cudaStreamTailLaunch>>>(log, first + 2);
  note<<<1, 1>>>(log, first + 1);
}

__global__ void orders(int* log) {
  notes_three<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 6);
  note<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 9);
  cudaStream_t stream;
  cudaEvent_t event;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  notes_three<<<1, 1, 0, stream>>>(log, 1);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(0, event);
  note<<<1, 1>>>(log, 4);
  note<<<1, 1>>>(log, 5);
  cudaEventDestroy(event);
  cudaStreamDestroy(stream);
}

struct Range {
  char unused;
  double first;
  int count;
};

/// Writes first, first + 1 and so on, by halves.
__global__ void counts(double* out, Range range) {
  extern __shared__ double staged[];
  if (range.count <= 2) {
    staged[threadIdx.x] = range.first + threadIdx.x;
    if (threadIdx.x < range.count) out[threadIdx.x] = staged[threadIdx.x];
    return;
  }
  const int skipped = threadIdx.x * (range.count / 2);
  const int count = threadIdx.x == 0 ? range.count / 2 : range.count - skipped;
  counts<<<1, 2, 16, cudaStreamFireAndForget>>>(out + skipped, {0, range.first + skipped, count});
}

__global__ void chain(int* count, int left) {
  ++*count;
  if (left > 1) chain<<<1, 1, 0, cudaStreamTailLaunch>>>(count, left - 1);
}

/// Each thread has its own last error.
__global__ void launches_sizes(int* log, const int* grids, const int* blocks, int* errors) {
  note<<<grids[threadIdx.x], blocks[threadIdx.x]>>>(log, 0);
  __syncthreads();
  int* own = errors + 3 * threadIdx.x;
  own[0] = cudaPeekAtLastError();
  own[1] = cudaGetLastError();
  own[2] = cudaGetLastError();
}

/// `cube` has 4 slices of 4 rows of 4 bytes.
__global__ void copies_and_fills(unsigned char* cube, int value) {
  cudaMemcpyAsync(cube, cube + 60, 3, cudaMemcpyDeviceToDevice);
  cudaMemsetAsync(cube + 60, value, 2);
  cudaMemcpy2DAsync(cube + 4, 4, cube + 48, 8, 2, 2, cudaMemcpyDeviceToDevice);
  cudaMemset2DAsync(cube + 49, 4, value, 2, 2);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = copy.dstPtr = {cube, 4, 4, 4};
  copy.dstPos = {2, 1, 2};
  copy.extent = {2, 3, 2};
  copy.kind = cudaMemcpyDeviceToDevice;
  cudaMemcpy3DAsync(&copy);
  cudaMemset3DAsync({cube + 3, 4, 4, 4}, value, {1, 2, 2});
}

__global__ void asks(int* answers, char* text) {
  cudaFuncAttributes attributes;
  void* block = nullptr;
  cudaEvent_t event;
  cudaGetDevice(&answers[0]);
  cudaDeviceGetAttribute(&answers[1], cudaDevAttrWarpSize, answers[0]);
  cudaFuncGetAttributes(&attributes, (const void*)note);
  answers[2] = attributes.maxThreadsPerBlock;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&answers[3], (const void*)note, 64, 0);
  answers[4] = cudaDeviceGetAttribute(&answers[1], cudaDevAttrWarpSize, 99);
  answers[5] = cudaMalloc(&block, 1 << 30);
  answers[6] = cudaMalloc(&block, 4) == cudaSuccess && cudaFree(block) == cudaSuccess;
  answers[7] = cudaEventCreateWithFlags(&event, 0);
  for (const char* name = cudaGetErrorName(cudaGetLastError()); *name;) *text++ = *name++;
}

__global__ void has_a_bad_child() { note<<<1, 1>>>(nullptr, 0); }
__global__ void fills_at(unsigned long long address) { cudaMemsetAsync((void*)address, 0, 4); }
