#include "backends/cpu/runtime/checked_launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/cores/run_kernel.hpp"
#include "backends/cpu/runtime/checked_program.hpp"
#include "backends/cpu/runtime/errors.hpp"
#include "backends/cpu/runtime/runtime.hpp"

namespace kp::runtime {
namespace {

using engine::PointerArgument;
using PointerArguments = std::vector<PointerArgument>;

constexpr uint32_t pointer_size = sizeof(uint64_t);

/// The host function's buffer that an address is in, or ends. Views may touch or overlap, and the
/// address then may have come from any of them, so they are joined.
std::optional<PointerArgument> buffer_at(uint64_t address, const PointerArguments& buffers) {
  std::optional<PointerArgument> found;
  std::optional<engine::Extent> joined;
  bool is_const = true;
  for (const PointerArgument& buffer : buffers) {
    if (!buffer.extent || !buffer.extent->holds(address, 0)) continue;
    if (!found || buffer.extent->begin == address) found = buffer;
    const engine::Extent before = joined.value_or(*buffer.extent);
    joined = {std::min(before.begin, buffer.extent->begin),
              std::max(before.end, buffer.extent->end), before.writable || buffer.extent->writable};
    is_const = is_const && buffer.is_const;
  }
  if (!found) return std::nullopt;
  found->extent = joined;
  found->is_const = is_const;
  return found;
}

/// A pointer that came from one of a host function's `buffers` must stay inside that, and takes its
/// name if it has none.
PointerArguments pointers_of(const engine::Launch& launch, const Function& function,
                             const PointerArguments& buffers) {
  std::map<uint32_t, PointerArgument> by_offset;
  for (uint32_t at = 0; at + pointer_size <= launch.parameters.size(); at += pointer_size) {
    uint64_t address = 0;
    std::memcpy(&address, &launch.parameters[at], pointer_size);
    if (auto buffer = address == 0 ? std::nullopt : buffer_at(address, buffers))
      by_offset[at] = std::move(*buffer);
  }
  for (const checking::ListedPointer& pointer : function.pointers()) {
    if (pointer.parameter >= launch.kernel->parameters.size()) continue;
    const auto [offset, size] = launch.kernel->parameters[pointer.parameter];
    if (uint64_t{pointer.offset} + pointer_size > size) continue;
    PointerArgument& argument = by_offset[offset + pointer.offset];
    if (!pointer.name.empty()) argument.name = pointer.name;
    if (argument.name.empty()) argument.name = fmt::format("argument {}", pointer.parameter + 1);
    argument.element_size = pointer.element_size;
    argument.is_const = pointer.is_const;
  }
  PointerArguments arguments;
  for (const auto& [offset, argument] : by_offset) arguments.emplace_back(argument).offset = offset;
  return arguments;
}

}  // namespace

checking::Checks current_checks() {
  if (!is_in_host_call()) return program_checks();
  const CheckedCall* call = checked_call();
  return call ? call->checks : checking::Checks();
}

checking::CallStack stack_of_launch() {
  if (program_checks().none() || is_in_host_call()) return {};
  const Unlocked unlocked;
  return checking::this_call_stack();
}

std::optional<engine::Fault> run_checked(engine::Launch launch, const Function& function,
                                         const checking::CallStack& stack) {
  const CheckedCall* call = checked_call();
  const checking::Sources& sources = call ? call->sources : program_sources();
  engine::Checking checked = sources.request(current_checks());
  checked.is_unoptimised = function.is_listed();
  checked.arguments = pointers_of(launch, function, call ? call->buffers : PointerArguments());
  if (call && call->launches) ++*call->launches;
  launch.checking = &checked;
  std::optional<engine::Fault> fault;
  {
    const Unlocked unlocked;
    fault = run_on_cpu(launch);
  }
  if (!call) {
    report_in_program(checked, stack);
  } else if (checked_call() == call) {  // a thread that the function has started may outlast it
    call->report.add(checked, sources, [] { return checking::LaunchSite{host_function_name()}; });
  }
  return fault;
}

}  // namespace kp::runtime
