#include "device/cuda/cuda_device.hpp"

#include <cuda_runtime_api.h>

#include "device/cuda/context.hpp"
#include "device/cuda/cuda_stream.hpp"
#include "device/cuda/errors.hpp"
#include "device/stub_failure.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

decltype(&cuLaunchKernelEx) launch_function;

int32_t launch_cuda(const kp_launch* launch, void** arguments) {
  static CUlaunchAttribute cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {}, {.cooperative = 1}};
  const CUlaunchConfig config{launch->grid[0],  launch->grid[1],
                              launch->grid[2],  launch->block[0],
                              launch->block[1], launch->block[2],
                              launch->shared,   static_cast<CUstream>(launch->stream),
                              &cooperative,     launch->flags & KP_LAUNCH_GRID_SYNC};
  return static_cast<int32_t>(
      launch_function(&config, static_cast<CUfunction>(launch->function), arguments, nullptr));
}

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
        max_shared_(max_shared) {
    launch_function = Driver::get().launch;
    host_.launch_cuda = launch_cuda;
  }

  std::shared_ptr<Stream> create_stream() override {
    const ContextScope scope(context_);
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreate(&stream), "creating a stream");
    return std::make_shared<CudaStream>(*this, context_, stream);
  }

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
    launch.host = &host_;
    check_stub(launch, call(launch));
  }

  uint64_t max_resident_blocks(void* function, uint32_t threads, uint32_t shared) override {
    if (!function) return UINT64_MAX;  // a hand-written stub's own launch will tell
    const ContextScope scope(context_);
    int each = 0;
    int processors = 0;
    check_cuda(Driver::get().occupancy(&each, static_cast<CUfunction>(function),
                                       static_cast<int>(threads), shared),
               "working out a kernel's occupancy");
    check_cuda(
        cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, identity().index),
        "reading the GPU's limits");
    return static_cast<uint64_t>(each) * static_cast<uint64_t>(processors);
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
  kp_host host_ = common_host();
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
