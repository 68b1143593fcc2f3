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
  const auto place = [](const Parameter& each) { return std::pair(each.offset, each.size()); };
  return std::ranges::equal(signature.parameters, other.parameters, {}, place, place);
}

std::vector<CheckBuild::Variable> match_variables(Build& own, BuildSet& library, Device& device) {
  std::vector<CheckBuild::Variable> matched;
  for (const auto& [holder, variable, original, copy] :
       pair_variables(variables_by_key(own), find_device({DeviceKind::cpu}),
                      library.variable_holders(device), device))
    matched.push_back(
        {variable->signature().name, variable_buffer(holder, *variable, device), copy});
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
