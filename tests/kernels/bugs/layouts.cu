// Accesses that are far apart or a struct apart, for which global memory's stamps change form.
template <class T>
__device__ void scatter_as(void* out, const int* places, int period) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  static_cast<T*>(out)[places[i]] = static_cast<T>(i % period);
}

__global__ void scatter(void* out, const int* places, int size, int period) {
  if (size == 2) scatter_as<short>(out, places, period);
  if (size == 4) scatter_as<int>(out, places, period);
  if (size == 8) scatter_as<long long>(out, places, period);
}

__global__ void scatter_and_gather(int* data, const int* places, const int* sources) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (sources[i] >= 0) data[places[i]] = data[sources[i]] + 1;
  if (sources[i] < 0) atomicAdd(data + places[i], 1);
}

// Each thread writes a struct of `fields` words. Then the first `readers` read a word each.
__global__ void write_structs(int* data, int fields, int readers, int first, int stride, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int field = 0; field < fields; ++field) data[i * fields + field] = i;
  __syncthreads();
  if (i < readers) out[i] = data[first + i * stride];
}
