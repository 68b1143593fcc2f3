// A kernel library of version 1: a kernel for both devices, and a host function.
#include <kernport/kernport_module.h>

namespace {

struct Line {
  int slope;
  double base;
};

__global__ void fill(double* out, Line line) {
  out[threadIdx.x] = line.base + line.slope * threadIdx.x;
}

int32_t resolve(void** function) {
  return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(function),
                             reinterpret_cast<void*>(fill));
}

int32_t fill_on_gpu(const kp_launch* launch, double* out, const Line* line) {
  void* arguments[] = {&out, const_cast<Line*>(line)};
  return launch->host->launch_cuda(launch, arguments);
}

int32_t fill_on_cpu(const kp_launch* launch, double* out, const Line* line) {
  struct Arguments {
    double* out;
    Line line;
  } arguments{out, *line};
  const auto threads = [](kp_cpu_block* block) {
    const auto& own = *static_cast<const Arguments*>(block->arguments);
    for (uint32_t i = 0; i < block->launch->block[0]; ++i)
      own.out[i] = own.line.base + own.line.slope * i;
  };
  return launch->host->launch_cpu(launch, threads, &arguments, sizeof arguments);
}

int32_t halve(const kp_launch* launch, int x) {
  if (x % 2 != 0) launch->host->fail(launch, "it is odd");
  *static_cast<int*>(launch->result) = x / 2;
  return 0;
}

template <class Stub>
auto erased(Stub* stub) {
  return reinterpret_cast<void (*)()>(stub);
}

const kp_type integer{KP_TYPE_SIGNED, 0, 4};
const kp_type real{KP_TYPE_FLOAT, 0, 8};
const kp_type reals{KP_TYPE_POINTER, 0, 8, &real};
const kp_member fields[]{{"slope", &integer, 0}, {"base", &real, 8}};
const kp_type line{KP_TYPE_STRUCT, 0, 16, nullptr, "Line", fields, 2};
const kp_parameter of_fill[]{{"out", "double*", &reals}, {"line", "Line", &line}};
const kp_parameter number{"x", "int", &integer};
const kp_function functions[]{
    {"fill", of_fill, 2, 0, 0, {erased(fill_on_gpu), nullptr, resolve}, {erased(fill_on_cpu)}},
    {"halve", &number, 1, 0, 0, {erased(halve)}, {erased(halve)}, KP_FUNCTION_HOST, number}};
const kp_module module{KP_MODULE_ABI_VERSION, 2, functions};

}  // namespace

const kp_module* kernport_module() { return &module; }
