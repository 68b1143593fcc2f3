#include "device/cuda/cuda_device.hpp"

#include <cuda_runtime_api.h>

#include "device/cuda/context.hpp"
#include "device/cuda/cuda_stream.hpp"
#include "device/cuda/errors.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

int32_t launch_cuda(const kp_launch* launch, void** arguments) {
  return static_cast<int32_t>(Driver::get().launch(
      static_cast<CUfunction>(launch->function), launch->grid[0], launch->grid[1], launch->grid[2],
      launch->block[0], launch->block[1], launch->block[2], launch->shared,
      static_cast<CUstream>(launch->stream), arguments, nullptr));
}

constexpr kp_host host = [] {
  kp_host table{};
  table.struct_size = sizeof table;
  table.launch_cuda = launch_cuda;
  return table;
}();

uint32_t attribute(void* function, CUfunction_attribute which) {
  int value = 0;
  check_cuda(Driver::get().function_get_attribute(&value, which, static_cast<CUfunction>(function)),
             "reading a kernel's limits");
  return static_cast<uint32_t>(value);
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const Gpu& gpu, CUcontext context, uint32_t max_shared)
      : Device({DeviceKind::cuda, gpu.index, gpu.name, gpu.architecture},
               std::make_shared<CudaStream>(*this, context, nullptr)),
        context_(context),
        max_shared_(max_shared) {}

  ReadyKernel prepare(const kp_module& module, const kp_function& function) override {
    ReadyKernel kernel{nullptr, declared_limits(function)};
    Limits& limits = kernel.limits;
    limits.shared = max_shared_;
    if (!function.cuda.resolve) return kernel;

    const ContextScope scope(context_);
    check_code(static_cast<cudaError_t>(function.cuda.resolve(&kernel.function)), module, function);
    limits.threads = attribute(kernel.function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    limits.registers = attribute(kernel.function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    limits.static_shared = attribute(kernel.function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    // More than 48 KiB needs this opt-in. It is only a ceiling, and reserves nothing.
    check_cuda(
        Driver::get().function_set_attribute(static_cast<CUfunction>(kernel.function),
                                             CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             static_cast<int>(max_shared_ - limits.static_shared)),
        "allowing a kernel all of the shared memory");
    return kernel;
  }

  void run(kp_launch& launch, const StubCall& call) override {
    const ContextScope scope(context_);
    launch.host = &host;
    if (const int32_t status = call(launch); status != 0) {
      fail_cuda(static_cast<cudaError_t>(status), "launching " + call.kernel_name(),
                KP_LAUNCH_ERROR);
    }
  }

  void synchronize() override {
    const ContextScope scope(context_);
    check_cuda(cudaDeviceSynchronize(), "waiting for the GPU");
  }

 private:
  void check_code(cudaError_t status, const kp_module& module, const kp_function& function) const {
    if (status == cudaSuccess) return;
    if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorUnsupportedPtxVersion) {
      fail_cuda(status, fmt::format("loading {}", function.name), KP_LIBRARY_ERROR);
    }
    fail(KP_LIBRARY_ERROR,
         "{0} was built for {1} with CUDA {2}, and cannot run on {3}, which is {4} with a CUDA {5} "
         "driver. Build it again with --arch {4}.",
         function.name, module.architectures ? module.architectures : "another GPU",
         module.toolkit ? module.toolkit : "?", identity().name, identity().architecture,
         driver_version());
  }

  CUcontext context_;
  uint32_t max_shared_;
};

}  // namespace

Device* start_cuda_device(const Gpu& gpu) {
  int max_shared = 0;
  check_cuda(
      cudaDeviceGetAttribute(&max_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu.index),
      "reading the GPU's limits");
  return new CudaDevice(gpu, retain_primary_context(gpu.index), static_cast<uint32_t>(max_shared));
}

}  // namespace kp
