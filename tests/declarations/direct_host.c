/* Calls the direct stubs of declared.cu with no loader. Its argument is "launch", which needs a
 * GPU, or "statuses". */
#include <cuda_runtime_api.h>
#include <stdlib.h>

#include "values.h"

#define OK(call) require_success(call, __LINE__)
#define ONE_THREAD 1, 1, 1, 1, 1, 1, 0, NULL

static void require_success(int status, int line) {
  if (status == 0) return;
  printf("line %d: status %d\n", line, status);
  exit(1);
}

static void statuses(void) {
  const Params params = {1.5F, 20};
  Params result = {0, 0};
  printf("%d\n", kernport_launch_scale(ONE_THREAD, NULL, &params, 0));
  printf("%d\n", kernport_launch_last_shared(1, 1, 1, 1, 1, 1, 4, NULL, NULL, 1));
  printf("%d\n", kernport_launch_scale(ONE_THREAD, NULL, NULL, 0));
  OK(kernport_call_doubled(&result, &params, Mode_fast, "four", 0.25));
  printf("%g %d\n", result.gain, result.bias);
  printf("%d\n", kernport_call_doubled(&result, &params, Mode_off, "", 0));
}

static void print_int(const void* memory) {
  int32_t value = 0;
  OK(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost));
  printf("%d\n", value);
}

static void launch(void) {
  enum { count = 2 * 3 * 4 * 5 * 6 * 7, shared = 60000 };
  static float numbers[count];
  void* memory = NULL;
  OK(cudaMalloc(&memory, sizeof numbers));
  for (int i = 0; i < count; ++i) numbers[i] = (float)i;

  cudaStream_t stream = NULL;
  const Params params = {2, 3};
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(cudaMemcpyAsync(memory, numbers, sizeof numbers, cudaMemcpyHostToDevice, stream));
  OK(kernport_launch_scale(2, 3, 4, 5, 6, 7, 0, stream, memory, &params, count));
  OK(cudaMemcpyAsync(numbers, memory, sizeof numbers, cudaMemcpyDeviceToHost, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaStreamDestroy(stream));
  int right = 0;
  for (int i = 0; i < count; ++i) right += numbers[i] == (float)(2 * i + 3);
  printf("%d\n", right);

  const Body body = make_body();
  double values[spread_count];
  OK(kernport_launch_spread(ONE_THREAD, memory, &body, &packed, &one_and_a_half, &z, &pair, &row,
                            true, -17, Wide_huge));
  OK(cudaMemcpy(values, memory, sizeof values, cudaMemcpyDeviceToHost));
  print_spread(values);

  /* No GPU has such a block, and the next launch must not inherit the error. */
  printf("%d\n", kernport_launch_info(1, 1, 1, 2000, 1, 1, 0, NULL) != 0);
  OK(kernport_launch_pick__int32_ptr__float32(ONE_THREAD, memory, 0));
  print_int(memory);
  OK(kernport_launch_geometry__fill__int__7(ONE_THREAD, memory));
  print_int(memory);
  OK(kernport_launch_last_shared(1, 1, 1, 1, 1, 1, shared, NULL, memory, shared / 4));
  print_int(memory);
  OK(cudaFree(memory));
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  (strcmp(argv[1], "launch") == 0 ? launch : statuses)();
  return 0;
}
