// A whole program for test_run.py. Its first argument says what it does.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

__device__ int scale(int x);
cudaError_t import_memory();

__global__ void add_scaled(int* sum, int first) { atomicAdd(sum, scale(first + threadIdx.x)); }

__global__ void stray(int* nowhere) {
  if (blockIdx.x == 1 && threadIdx.x == 2) *nowhere = 1;  // faults
}

__device__ volatile int never;
__global__ void spin() {
  while (!never) {
  }
}

static int scaled_sum(int first, int count) {
  int* on_device = nullptr;
  int sum = 0;
  cudaMalloc(&on_device, sizeof sum);
  cudaMemset(on_device, 0, sizeof sum);
  add_scaled<<<1, count>>>(on_device, first);
  cudaMemcpy(&sum, on_device, sizeof sum, cudaMemcpyDeviceToHost);
  cudaFree(on_device);
  return sum;
}

static const int from_constructor = scaled_sum(0, 100);

static void print_sums() {
  std::printf("%d\n", from_constructor);
  std::thread([] { std::printf("%d\n", scaled_sum(0, 100)); }).join();
#pragma omp parallel num_threads(4)
  std::printf("%d\n", scaled_sum(0, 100));
}

static void show(char** words) {
  while (*words) std::puts(*words++);
  std::puts(getcwd(nullptr, 0));
  for (const char* name : {"LC_ALL", "TMPDIR"})
    std::puts(std::getenv(name) ? std::getenv(name) : "-");
#ifdef KERNPORT_CPU
  std::puts("cpu");
#else
  std::puts("cuda");
#endif
}

static void exit_with_input() {
  int number = 0;
  if (std::scanf("%d", &number) != 1) return;
  const int scaled = scaled_sum(number, 1);
  std::printf("%d\n", scaled);
  std::exit(scaled);
}

int main(int, char** argv) {
  const auto is = [&](const char* name) { return std::strcmp(argv[1], name) == 0; };
  if (is("sums")) print_sums();
  if (is("again")) execv(argv[0], argv + 1);
  if (is("show")) show(argv + 1);
  if (is("exit")) std::thread(exit_with_input).join();
  if (is("unsupported")) std::puts(cudaGetErrorName(import_memory()));
  if (is("ignore") || is("handle")) stray<<<2, 4>>>(nullptr);
  if (is("handle")) std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
  if (is("spin")) {
    std::puts("ready");
    std::fflush(stdout);
    spin<<<1, 1>>>();
    cudaDeviceSynchronize();
  }
}
