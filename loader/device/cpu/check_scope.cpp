#include "device/cpu/check_scope.hpp"

#include <utility>

#include "device/cpu/run_kernel.hpp"

namespace kp {
namespace {

thread_local CheckScope* innermost_scope = nullptr;

}  // namespace

CheckScope::CheckScope(const void* function, checking::Checks checks,
                       const checking::Sources& sources, std::vector<CheckedPointer> pointers)
    : function_(function),
      pointers_(std::move(pointers)),
      host_call_{checks, sources, report, {pointers_.begin(), pointers_.end()}, &launches},
      outer_(std::exchange(innermost_scope, this)) {}

CheckScope::~CheckScope() { innermost_scope = outer_; }

CheckScope* CheckScope::of(const void* function) {
  return innermost_scope && innermost_scope->function_ == function ? innermost_scope : nullptr;
}

std::optional<engine::Fault> CheckScope::run(engine::Launch launch) {
  engine::Checking request = host_call_.sources.request(host_call_.checks);
  request.is_unoptimised = is_check_build;
  for (const CheckedPointer& pointer : pointers_) {
    request.arguments.emplace_back(pointer).offset +=
        launch.kernel->parameters.at(pointer.parameter).offset;
  }
  launch.checking = &request;
  auto fault = run_on_cpu(launch);
  ++launches;
  report.add(request, host_call_.sources);
  return fault;
}

}  // namespace kp
