// Host functions whose kernels have bugs.

#include <thread>

template <class T>
__global__ void scale(T* values, T factor) {
  values[threadIdx.x] *= factor;  // <scale>
}

__global__ void count_positive(const int* numbers, int* total) {
  if (numbers[threadIdx.x] > 0) atomicAdd(total, 1);  // <count>
}

extern "C" void scale_twice(float* x, int n, bool on_a_thread) {
  const auto launch = [=] { scale<<<1, n>>>(x, 2.f); };
  launch();
  on_a_thread ? std::thread(launch).join() : launch();
}

extern "C" void count_scratch(int* total, int filled, bool freed) {
  int* scratch;
  cudaMalloc(&scratch, 32 * sizeof(int));
  cudaMemset(scratch, 1, filled * sizeof(int));
  if (freed) cudaFree(scratch);
  count_positive<<<1, 32>>>(scratch, total);
  if (!freed) cudaFree(scratch);
}

__global__ void number(int* numbers) { numbers[threadIdx.x] = threadIdx.x; }

extern "C" void take_step(int* total, int step) {
  static int* kept;
  if (step == 0) cudaMalloc(&kept, 32 * sizeof(int));
  if (step == 1) number<<<1, 32>>>(kept);
  if (step == 2) count_positive<<<1, 32>>>(kept, total);
}
