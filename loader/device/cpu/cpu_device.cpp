#include "device/cpu/cpu_device.hpp"

#include "device/cpu/cpu_stream.hpp"
#include "device/cpu/grid.hpp"
#include "device/cuda/errors.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

int32_t launch_cpu(const kp_launch* launch, kp_cpu_threads threads, const void* arguments,
                   uint64_t /*size*/) {
  Grid(*launch, threads, arguments).run(CpuStream::wait_for_turn().pool);
  return 0;
}

constexpr kp_host host = [] {
  kp_host table{};
  table.struct_size = sizeof table;
  table.launch_cpu = launch_cpu;
  return table;
}();

class CpuDevice final : public Device {
 public:
  CpuDevice()
      : Device({DeviceKind::cpu, 0, "CPU, " + counted(WorkerPool::cores(), "core"), "cpu"},
               std::make_shared<CpuStream>(*this)) {}

  ReadyKernel prepare(const kp_module& /*module*/, const kp_function& function) override {
    return {nullptr, declared_limits(function)};
  }

  void run(kp_launch& launch, const StubCall& call) override {
    launch.host = &host;
    if (const int32_t status = call(launch); status != 0) {
      fail_cuda(static_cast<cudaError_t>(status), "launching " + call.kernel_name(),
                KP_LAUNCH_ERROR);
    }
  }

  void synchronize() override { CpuStream::wait_for_turn(); }
};

}  // namespace

Device* start_cpu_device() { return new CpuDevice; }

}  // namespace kp
