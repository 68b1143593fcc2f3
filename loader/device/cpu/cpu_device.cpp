#include "device/cpu/cpu_device.hpp"

#include <driver_types.h>

#include <algorithm>
#include <cstdio>

#include "call/geometry.hpp"
#include "device/cpu/block_runner.hpp"
#include "device/cpu/cpu_stream.hpp"
#include "device/stub_failure.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// A launch from the library's own host code has not been through the loader's checks.
bool within_limits(const kp_launch& launch) {
  kp_launch_options options{};
  options.grid = {3, {launch.grid[0], launch.grid[1], launch.grid[2]}};
  options.block = {3, {launch.block[0], launch.block[1], launch.block[2]}};
  options.shared = launch.shared;
  try {
    return plan_geometry({}, options, Limits()).has_value();
  } catch (const Error&) {
    return false;
  }
}

int32_t launch_cpu(const kp_launch* launch, kp_cpu_threads threads, const void* arguments,
                   uint64_t /*size*/) noexcept try {
  if (!within_limits(*launch)) return cudaErrorInvalidValue;
  if ((launch->flags & KP_LAUNCH_GRID_SYNC) != 0 &&
      uint64_t{launch->grid[0]} * launch->grid[1] * launch->grid[2] > Grid::max_resident) {
    return cudaErrorCooperativeLaunchTooLarge;
  }
  const auto fault = Grid(*launch, threads, arguments, CpuStream::wait_for_turn().pool).run();
  std::fflush(
      stdout);  // a GPU kernel's printf has appeared by the time that it has been waited for
  if (!fault) return cudaSuccess;
  record_stub_failure(KP_DEVICE_ERROR,
                      fmt::format("{} faulted on the CPU in {}", launch->name, *fault));
  return cudaErrorLaunchFailure;
} catch (const std::exception&) {
  return cudaErrorMemoryAllocation;
}

class CpuDevice final : public Device {
 public:
  CpuDevice()
      : Device({DeviceKind::cpu, 0, "CPU, " + counted(WorkerPool::cores(), "core"), "cpu"},
               std::make_shared<CpuStream>(*this)) {
    host_.launch_cpu = launch_cpu;
    host_.cpu_cores = static_cast<uint32_t>(WorkerPool::cores());
    BlockRunner::provide(host_);
  }

  std::shared_ptr<Stream> create_stream() override { return std::make_shared<CpuStream>(*this); }

  ReadyKernel prepare(const kp_module& /*module*/, const kp_function& function) override {
    return {nullptr, declared_limits(function)};
  }

  uint64_t max_resident_blocks(void* /*function*/, uint32_t /*threads*/,
                               uint32_t /*shared*/) override {
    return Grid::max_resident;
  }

  void run(kp_launch& launch, const StubCall& call) override {
    launch.host = &host_;
    check_stub(launch, call(launch));
  }

  void synchronize() override { CpuStream::wait_for_turn(); }

 private:
  kp_host host_ = common_host();
};

}  // namespace

Device* start_cpu_device() { return new CpuDevice; }

}  // namespace kp
