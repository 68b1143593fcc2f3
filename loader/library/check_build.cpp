#include "library/check_build.hpp"

#include "device/selection.hpp"
#include "library/variables.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

bool may_have_state(const Signature& signature) {
  return signature.host || signature.uses_variables || !signature.self_contained;
}

bool fits_frame_of(const Signature& signature, const Signature& other) {
  const auto place = [](const Parameter& each) {
    return std::pair(each.offset, each.type ? each.type->size : 0);
  };
  return std::ranges::equal(signature.parameters, other.parameters, {}, place, place);
}

std::vector<CheckBuild::Variable> match_variables(Build& own, BuildSet& library, Device& device) {
  Device& cpu = find_device({DeviceKind::cpu});
  std::vector<CheckBuild::Variable> matched;
  auto wanted = variables_by_key(own);
  for (const auto& holder : library.variable_holders(device)) {
    for (const auto& [key, theirs] : variables_by_key(*holder)) {
      const auto ours = wanted.find(key);
      if (ours == wanted.end() ||
          ours->second->signature().result.type->size != theirs->signature().result.type->size)
        continue;
      std::byte* address = address_if_built(*ours->second, cpu);
      if (!address || !address_if_built(*theirs, device)) continue;
      matched.push_back(
          {theirs->signature().name, variable_buffer(holder, *theirs, device), address});
      wanted.erase(ours);
    }
  }
  return matched;
}

}  // namespace

CheckBuild::CheckBuild(Revision& revision, Overloads& found, const Kernel& original,
                       Device& device) {
  const Signature& signature = original.signature();
  std::shared_ptr<Build> build = found.builds().for_check();
  Kernel* twin = twin_in(*build, signature);
  if (!twin || !fits_frame_of(twin->signature(), signature)) {
    fail(KP_LAUNCH_ERROR, "{} cannot be checked: its build for the CPU has {}", signature.text(),
         twin ? "parameters of other types" : "no such kernel");
  }
  kernel = {build, twin};
  if (!may_have_state(twin->signature())) return;
  build = build->copy();
  kernel = {build, twin_in(*build, signature)};

  // A kernel that was declared by its signature is listed without its image's variables.
  const Build& first = revision.build();
  if (&first != found.builds().first().get() && first.image() &&
      first.image() == found.builds().first()->image()) {
    Build whole("", build->image()->describe_again(first.description()));
    variables = match_variables(whole, revision.builds(), device);
  } else {
    variables = match_variables(*build, found.builds(), device);
  }
}

}  // namespace kp
