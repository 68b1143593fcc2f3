// A kernel library that is written by hand against kernport_module.h, and built with plain nvcc:
//   nvcc -shared -Xcompiler -fPIC -I PREFIX/include by_hand.cu -o libby_hand.so
#include <kernport/kernport_module.h>

__global__ void fill(float* out, float value) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

// The loader has checked the arguments and the sizes, and made the device current.
extern "C" int32_t fill_on_gpu(const kp_launch* launch, float* out, float value) {
  const dim3 grid(launch->grid[0], launch->grid[1], launch->grid[2]);
  const dim3 block(launch->block[0], launch->block[1], launch->block[2]);
  fill<<<grid, block, launch->shared, static_cast<cudaStream_t>(launch->stream)>>>(out, value);
  return cudaGetLastError();
}

// A stub for the CPU may simply do the work.
extern "C" int32_t fill_on_cpu(const kp_launch* launch, float* out, float value) {
  for (size_t i = 0; i < size_t{launch->grid[0]} * launch->block[0]; ++i) out[i] = value;
  return 0;
}

const kp_module* kernport_module() {
  static const kp_type real = {KP_TYPE_FLOAT, 0, sizeof(float)};
  static const kp_type pointer = {KP_TYPE_POINTER, 0, sizeof(float*), &real};
  static const kp_parameter parameters[] = {{"out", "float*", &pointer}, {"value", "float", &real}};
  static const kp_function function = {"fill",
                                       parameters,
                                       2,
                                       0,
                                       0,
                                       {reinterpret_cast<void (*)()>(fill_on_gpu)},
                                       {reinterpret_cast<void (*)()>(fill_on_cpu)}};
  static const kp_module module = {KP_MODULE_ABI_VERSION, 1, &function};
  return &module;
}
