#include "library/shared_variables.hpp"

#include <algorithm>

#include "device/waits.hpp"
#include "library/variables.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

std::map<std::string, Kernel*> writable_variables(Build& build) {
  auto all = variables_by_key(build);
  std::erase_if(all, [](const auto& each) { return each.second->signature().read_only; });
  return all;
}

using VariableBytes = std::vector<std::byte>;

VariableBytes read_variable(Stream& stream, std::byte* address, const VariablePair& pair) {
  VariableBytes bytes(pair.variable->signature().result.size());
  stream.copy_with_host({{bytes.data()}, {address, &stream.device()}, bytes.size()}, false);
  return bytes;
}

void write_variable(Stream& stream, std::byte* address, VariableBytes& bytes) {
  stream.copy_with_host({{address, &stream.device()}, {bytes.data()}, bytes.size()}, false);
}

void launch_with(const std::vector<VariablePair>& variables, Stream& stream,
                 const std::function<void()>& queue) {
  stream.device().synchronize();
  std::vector<VariableBytes> before;
  for (const VariablePair& each : variables) {
    write_variable(stream, each.copy,
                   before.emplace_back(read_variable(stream, each.original, each)));
  }
  queue();
  for (size_t index = 0; index < variables.size(); ++index) {
    const VariablePair& each = variables[index];
    const VariableBytes after = read_variable(stream, each.copy, each);
    if (after == before[index]) continue;
    // The kernel may also have written the original, through a pointer.
    VariableBytes merged = read_variable(stream, each.original, each);
    for (size_t at = 0; at < merged.size(); ++at) {
      if (after[at] != before[index][at]) merged[at] = after[at];
    }
    write_variable(stream, each.original, merged);
  }
  stream.synchronize();
}

LaunchWrapper joint_locker(const VariableLock& lock, const Device& device) {
  if (!device.is_asynchronous()) return nullptr;  // Device::execute keeps other launches out
  return [lock](const Launch& /*launch*/, const std::function<void()>& queue) {
    const std::shared_lock guard(*lock);
    queue();
  };
}

LaunchWrapper borrower(const std::string& name, const VariableLock& lock,
                       const std::vector<VariablePair>& variables) {
  return [=](const Launch& launch, const std::function<void()>& queue) {
    waits::before_blocking();
    auto* stream = dynamic_cast<Stream*>(&launch.queue);
    if (!stream || stream->is_captured()) {
      fail(KP_LAUNCH_ERROR,
           "{} was built on demand and uses its file's variables, so it cannot be captured. Name "
           "it with the instantiate option.",
           name);
    }
    stream->device().execute([&] {
      std::unique_lock guard(*lock, std::defer_lock);
      if (stream->device().is_asynchronous()) guard.lock();
      launch_with(variables, *stream, queue);
    });
  };
}

}  // namespace

void lend_variables(Build& build, const VariableLock& lock) {
  if (writable_variables(build).empty()) return;
  for (Kernel& kernel : build.kernels()) {
    if (kernel.signature().uses_variables || kernel.signature().host)
      kernel.wrap_launches([lock](Device& device) { return joint_locker(lock, device); });
  }
}

void borrow_variables(Build& instance, const VariableLock& lock, const EarlierBuilds& earlier) {
  if (writable_variables(instance).empty()) return;
  for (Kernel& kernel : instance.kernels()) {
    if (!kernel.signature().uses_variables) continue;
    kernel.note_that_launches_wait();
    kernel.wrap_launches([&instance, &kernel, lock, earlier](Device& device) {
      const auto variables =
          pair_variables(writable_variables(instance), device, earlier(device), device);
      return variables.empty() ? joint_locker(lock, device)
                               : borrower(kernel.signature().name, lock, variables);
    });
  }
}

}  // namespace kp
