#include "runtime/checked_launch.hpp"

#include <algorithm>
#include <cstring>

#include "device/cpu/run_kernel.hpp"
#include "runtime/checked_program.hpp"
#include "runtime/errors.hpp"
#include "runtime/runtime.hpp"

namespace kp::runtime {
namespace {

using engine::PointerArgument;
using PointerArguments = std::vector<PointerArgument>;

constexpr uint32_t pointer_size = sizeof(uint64_t);

PointerArguments listed_pointers(const engine::Kernel& kernel, const Function& function) {
  PointerArguments arguments;
  for (const checking::ListedPointer& pointer : function.pointers()) {
    if (pointer.parameter >= kernel.parameters.size()) continue;
    const auto [offset, size] = kernel.parameters[pointer.parameter];
    if (uint64_t{pointer.offset} + pointer_size > size) continue;
    arguments.push_back(
        {pointer.name, offset + pointer.offset, {}, pointer.element_size, pointer.is_const});
  }
  return arguments;
}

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

/// Keeps each pointer that came from a host function's buffer inside that buffer. One that has no
/// name of its own takes the buffer's.
void bound_by_buffers(PointerArguments& arguments, std::span<const std::byte> parameters,
                      const PointerArguments& buffers, bool has_names) {
  for (uint32_t offset = 0; offset + pointer_size <= parameters.size(); offset += pointer_size) {
    uint64_t address = 0;
    std::memcpy(&address, &parameters[offset], pointer_size);
    auto buffer = address == 0 ? std::nullopt : buffer_at(address, buffers);
    if (!buffer) continue;
    buffer->offset = offset;
    const auto listed = std::ranges::find(arguments, offset, &PointerArgument::offset);
    if (listed == arguments.end()) {
      arguments.push_back(*buffer);
      continue;
    }
    listed->extent = buffer->extent;
    if (!has_names) listed->name = buffer->name;
  }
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
  checked.arguments = listed_pointers(*launch.kernel, function);
  if (call)
    bound_by_buffers(checked.arguments, launch.parameters, call->buffers, function.is_listed());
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
