#include "backends/cpu/cpu_host.hpp"

#include <driver_types.h>

#include <boost/container/small_vector.hpp>
#include <cstring>

#include "backends/cpu/cores/run_kernel.hpp"
#include "backends/cpu/fibers/host_functions.hpp"
#include "backends/cpu/runtime/runtime.hpp"
#include "device/check_scope.hpp"
#include "device/stub_failure.hpp"
#include "support/error.hpp"
#include "support/scoped_value.hpp"
#include "support/worker_pool.hpp"

namespace kp {
namespace {

bool has_bare_addresses(const kp_launch& launch) {
  return (launch.flags & KP_LAUNCH_BARE_ADDRESSES) != 0;
}

std::optional<engine::Fault> run_checked(CheckScope& scope, engine::Launch launch) {
  const CheckedCall& call = scope.host_call();
  checking::Checking request = call.sources.request(call.checks);
  request.is_unoptimised = scope.is_check_build;
  for (const CheckedPointer& pointer : scope.pointers()) {
    request.arguments.emplace_back(pointer).offset +=
        launch.kernel->parameters.at(pointer.parameter).offset;
  }
  launch.checking = &request;
  auto fault = run_on_cpu(launch);
  ++scope.launches;
  scope.report.add(request, call.sources);
  return fault;
}

/// What call_on_cpu was given, for the stub that this thread is in.
thread_local const Enqueue* enqueue_kernel = nullptr;

int32_t launch_ptx(const kp_launch* launch, void** arguments) noexcept try {
  const auto* kernel = static_cast<const engine::Kernel*>(launch->function);
  if (!kernel) return cudaErrorInvalidDeviceFunction;
  boost::container::small_vector<std::byte, 512> parameters(kernel->parameter_bytes);
  for (const auto& [offset, size] : kernel->parameters)
    std::memcpy(parameters.data() + offset, *arguments++, size);
  engine::Launch whole{.kernel = kernel,
                       .grid = std::to_array(launch->grid),
                       .block = std::to_array(launch->block),
                       .shared = launch->shared,
                       .cooperative = (launch->flags & KP_LAUNCH_GRID_SYNC) != 0,
                       .parameters = {parameters.data(), parameters.size()},
                       .reaches_host_memory = has_bare_addresses(*launch)};
  if (enqueue_kernel) {
    (*enqueue_kernel)([whole, bytes = std::vector(parameters.begin(), parameters.end())]() mutable {
      whole.parameters = bytes;
      if (const auto fault = run_on_cpu(whole)) throw Error(KP_DEVICE_ERROR, fault->text);
    });
    return cudaSuccess;
  }
  CheckScope* scope = CheckScope::of(kernel);
  const auto fault = scope ? run_checked(*scope, whole) : run_on_cpu(whole);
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

void call_on_cpu(kp_launch& launch, const StubCall& call, const Enqueue* enqueue) {
  launch.host = &cpu_host();
  std::optional<runtime::HostCall> host_call;
  if (!launch.function) {
    const CheckScope* scope = CheckScope::of(nullptr);
    host_call.emplace(launch, has_bare_addresses(launch), scope ? &scope->host_call() : nullptr);
  }
  const int32_t status = (ScopedValue(stubs_entered, stubs_entered + 1),
                          ScopedValue(enqueue_kernel, enqueue), call(launch));
  host_call.reset();
  check_stub(launch, status);
}

}  // namespace kp
