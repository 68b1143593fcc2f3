#include "device/cpu/cpu_host.hpp"

#include <driver_types.h>

#include <boost/container/small_vector.hpp>
#include <cstring>

#include "device/cpu/check_scope.hpp"
#include "device/cpu/run_kernel.hpp"
#include "device/cpu/worker_pool.hpp"
#include "device/cpu_v1/host_functions.hpp"
#include "device/stub_failure.hpp"
#include "runtime/runtime.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

thread_local int stubs_entered = 0;

bool has_bare_addresses(const kp_launch& launch) {
  return (launch.flags & KP_LAUNCH_BARE_ADDRESSES) != 0;
}

int32_t launch_ptx(const kp_launch* launch, void** arguments) noexcept try {
  const auto* kernel = static_cast<const engine::Kernel*>(launch->function);
  if (!kernel) return cudaErrorInvalidDeviceFunction;
  boost::container::small_vector<std::byte, 512> parameters(kernel->parameter_bytes);
  for (const auto& [offset, size] : kernel->parameters)
    std::memcpy(parameters.data() + offset, *arguments++, size);
  const engine::Launch whole{.kernel = kernel,
                             .grid = std::to_array(launch->grid),
                             .block = std::to_array(launch->block),
                             .shared = launch->shared,
                             .cooperative = (launch->flags & KP_LAUNCH_GRID_SYNC) != 0,
                             .parameters = {parameters.data(), parameters.size()},
                             .reaches_host_memory = has_bare_addresses(*launch)};
  CheckScope* scope = CheckScope::of(kernel);
  const auto fault = scope ? scope->run(whole) : run_on_cpu(whole);
  if (!fault) return cudaSuccess;
  record_stub_failure(KP_DEVICE_ERROR, fault->text);
  return cudaErrorLaunchFailure;
} catch (const Error& error) {
  record_stub_failure(error.status(), error.what());
  return cudaErrorLaunchFailure;
} catch (const std::exception&) {
  return cudaErrorMemoryAllocation;
}

void* find_ptx_variable(void* function, const char* symbol) noexcept try {
  return runtime::kernel_of(function)->program->variable(symbol).data();
} catch (const std::exception&) {
  return nullptr;
}

kp_host make_cpu_host() {
  kp_host host = common_host();
  host.launch_cuda = launch_ptx;
  host.cpu_cores = static_cast<uint32_t>(WorkerPool::cores());
  host.runtime_function = [](const char* name) { return runtime::find_function(name); };
  host.cpu_variable = find_ptx_variable;
  provide_fibers(host);
  return host;
}

}  // namespace

const kp_host& cpu_host() {
  static const kp_host host = make_cpu_host();
  return host;
}

int32_t call_on_cpu(const kp_launch& launch, const StubCall& call) {
  std::optional<runtime::HostCall> host_call;
  if (!launch.function) {
    const CheckScope* scope = CheckScope::of(nullptr);
    host_call.emplace(launch, has_bare_addresses(launch), scope ? &scope->host_call() : nullptr);
  }
  ++stubs_entered;
  const std::unique_ptr<int, void (*)(int*)> leave(&stubs_entered, [](int* count) { --*count; });
  return call(launch);
}

bool is_in_cpu_stub() { return stubs_entered > 0; }

}  // namespace kp
