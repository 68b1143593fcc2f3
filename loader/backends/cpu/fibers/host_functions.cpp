#include "backends/cpu/fibers/host_functions.hpp"

#include <driver_types.h>

#include <cstdio>

#include "backends/cpu/cores/cores.hpp"
#include "backends/cpu/fibers/block_runner.hpp"
#include "device/check_scope.hpp"
#include "device/stub_failure.hpp"
#include "model/geometry.hpp"
#include "support/error.hpp"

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
  if (CheckScope* scope = CheckScope::of(nullptr)) scope->ran_fibers = true;
  const Cores::Turn turn = Cores::get().take_turn();
  const auto alone = Cores::get().lock_pool();
  const auto fault = Grid(*launch, threads, arguments, Cores::get().pool()).run();
  // A GPU kernel's printf has appeared by the time that it has been waited for.
  std::fflush(stdout);
  if (!fault) return cudaSuccess;
  record_stub_failure(KP_DEVICE_ERROR,
                      fmt::format("{} faulted on the CPU in {}", launch->name, *fault));
  return cudaErrorLaunchFailure;
} catch (const std::exception&) {
  return cudaErrorMemoryAllocation;
}

}  // namespace

void provide_fibers(kp_host& host) {
  host.launch_cpu = launch_cpu;
  BlockRunner::provide(host);
}

}  // namespace kp
