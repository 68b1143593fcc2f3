#include "library/shared_variables.hpp"

#include <algorithm>

#include "device/waits.hpp"
#include "library/variables.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

/// One variable, in the build that has its value and in an instance's.
struct SharedVariable {
  std::shared_ptr<Build> lender;
  std::byte* original;
  std::byte* copy;
  size_t size;
};

std::map<std::string, Kernel*> writable_variables(Build& build) {
  auto all = variables_by_key(build);
  std::erase_if(all, [](const auto& each) { return each.second->signature().read_only; });
  return all;
}

std::vector<SharedVariable> pair_variables(Build& instance, const EarlierBuilds& earlier,
                                           Device& device) {
  auto unpaired = writable_variables(instance);
  std::vector<SharedVariable> pairs;
  for (const auto& lender : earlier(device)) {
    for (const auto& [name, theirs] : writable_variables(*lender)) {
      const auto own = unpaired.find(name);
      const size_t size = theirs->signature().result.type->size;
      if (own == unpaired.end() || own->second->signature().result.type->size != size) continue;
      std::byte* original = address_if_built(*theirs, device);
      std::byte* copy = address_if_built(*own->second, device);
      if (!original || !copy) continue;
      pairs.push_back({lender, original, copy, size});
      unpaired.erase(own);
    }
  }
  return pairs;
}

using VariableBytes = std::vector<std::byte>;

VariableBytes read_variable(Stream& stream, std::byte* address, size_t size) {
  VariableBytes bytes(size);
  stream.copy_with_host({{bytes.data()}, {address, &stream.device()}, size}, false);
  return bytes;
}

void write_variable(Stream& stream, std::byte* address, VariableBytes& bytes) {
  stream.copy_with_host({{address, &stream.device()}, {bytes.data()}, bytes.size()}, false);
}

void launch_with(const std::vector<SharedVariable>& variables, Stream& stream,
                 const std::function<void()>& queue) {
  stream.device().synchronize();
  std::vector<VariableBytes> before;
  for (const SharedVariable& each : variables) {
    write_variable(stream, each.copy,
                   before.emplace_back(read_variable(stream, each.original, each.size)));
  }
  queue();
  for (size_t index = 0; index < variables.size(); ++index) {
    const SharedVariable& each = variables[index];
    const VariableBytes after = read_variable(stream, each.copy, each.size);
    if (after == before[index]) continue;
    // The kernel may also have written the original, through a pointer.
    VariableBytes merged = read_variable(stream, each.original, each.size);
    for (size_t at = 0; at < each.size; ++at) {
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
                       const std::vector<SharedVariable>& variables) {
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
      const auto variables = pair_variables(instance, earlier, device);
      return variables.empty() ? joint_locker(lock, device)
                               : borrower(kernel.signature().name, lock, variables);
    });
  }
}

}  // namespace kp
