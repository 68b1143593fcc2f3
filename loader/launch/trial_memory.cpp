#include "launch/trial_memory.hpp"

#include "library/variables.hpp"
#include "memory/host_copies.hpp"
#include "memory/step.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

void copy_bytes(const SharedBuffer& to, const SharedBuffer& from, Stream& stream) {
  submit(stream, {"",
                  {{to, {.writes = true, .is_copy = true}}, {from, {.is_copy = true}}},
                  [&](Queue& queue) { queue.copy({side_of(*to), side_of(*from), to->size}); }});
}

}  // namespace

TrialMemory::TrialMemory(std::span<const Use> uses, const Builds& builds, Stream& stream)
    : stream_(stream) {
  std::vector<Use> sorted(uses.begin(), uses.end());
  std::ranges::sort(sorted, {}, [](const Use& use) { return use.region->address; });
  each_overlapping(
      std::span(sorted), [](const Use& use) { return use.region->range(); },
      [this](std::span<const Use> group, AddressRange whole) {
        if (std::ranges::any_of(group, [](const Use& use) { return use.access.writes; }))
          add_scratch(group, whole);
      });
  std::set<std::pair<std::string, size_t>> held;
  for (const auto& build : builds) {
    const auto earlier = held;
    for (Kernel& variable : build->variables()) {
      const Signature& signature = variable.signature();
      if (!signature.result.type || variable.obstacle(stream.device().kind())) continue;
      if (!earlier.contains(*held.emplace(signature.name, signature.result.size()).first))
        add_variable(build, variable);
    }
  }
}

void TrialMemory::add_variable(const std::shared_ptr<Build>& build, Kernel& variable) {
  const SharedBuffer own = variable_buffer(build, variable, stream_.device());
  if (own->is_read_only()) return;
  variables_.push_back(
      {own, Buffer::create(stream_, own->type(), own->shape()), variable.signature().name});
  copy_bytes(variables_.back().copy, own, stream_);
}

void TrialMemory::add_scratch(std::span<const Use> group, AddressRange range) {
  const uintptr_t first = range.begin - range.begin % cuda_alignment;
  const auto whole = Buffer::create_bytes(stream_, range.end - first);
  for (const Use& use : group) {
    const auto original = std::dynamic_pointer_cast<const Buffer>(use.region);
    if (!original) {
      fail(KP_ARGUMENT_ERROR, "tune cannot make a scratch copy of a texture that is written");
    }
    const auto copy =
        whole->view(original->range().begin - first, original->type(), original->shape());
    if (substitutes_.try_emplace(original.get(), copy).second) scratch_.push_back({original, copy});
  }
}

void TrialMemory::refresh() const {
  for (const Copy& each : scratch_) copy_bytes(each.copy, each.original, stream_);
}

void TrialMemory::restore() const {
  for (const Copy& each : variables_) copy_bytes(each.original, each.copy, stream_);
}

TrialMemory::Result TrialMemory::read() const {
  Result result;
  const auto add = [&result](const SharedBuffer& buffer) {
    read_buffer(buffer, buffer->type(), result.emplace_back(&buffer->type(), buffer->size).second);
  };
  for (const Copy& each : scratch_) add(each.copy);
  for (const Copy& each : variables_) add(each.original);
  return result;
}

}  // namespace kp
