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

std::vector<CheckBuild::Variable> match_variables(Version& own, Versions& library, Device& device) {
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

CheckBuild::CheckBuild(Edition& edition, Found& found, const Kernel& original, Device& device) {
  const Signature& signature = original.signature();
  std::shared_ptr<Version> version = found.versions().for_check();
  Kernel* twin = twin_in(*version, signature);
  if (!twin || !fits_frame_of(twin->signature(), signature)) {
    fail(KP_LAUNCH_ERROR, "{} cannot be checked: its build for the CPU has {}", signature.text(),
         twin ? "parameters of other types" : "no such kernel");
  }
  kernel = {version, twin};
  if (!may_have_state(twin->signature())) return;
  version = version->copy();
  kernel = {version, twin_in(*version, signature)};

  // A kernel that was declared by its signature is listed without its image's variables.
  const Version& first = edition.version();
  if (&first != found.choice().version.get() && first.image() &&
      first.image() == found.choice().version->image()) {
    Version whole("", version->image()->describe_again(first.description()));
    variables = match_variables(whole, edition.versions(), device);
  } else {
    variables = match_variables(*version, found.versions(), device);
  }
}

}  // namespace kp
