#include "toolchain/architectures.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace kp {

std::string OfferedArchitectures::nearest(const std::string& wanted) const {
  const int number = std::stoi(wanted);
  int best = 0;
  for (const int each : numbers) best = each <= number ? std::max(best, each) : best;
  if (best == number) return wanted;
  if (best != 0) return std::to_string(best);
  fail(KP_COMPILE_ERROR,
       "cannot build for sm_{}: {} starts at sm_{}. CUDA 12 builds for older GPUs, so put its nvcc "
       "first on PATH, or set KERNPORT_DEVICE=cpu.",
       wanted, compiler, std::ranges::min(numbers));
}

Recipe OfferedArchitectures::fit(Recipe recipe) const {
  for (const std::string& wanted : std::exchange(recipe.architectures, {})) {
    const std::string offered = nearest(wanted);
    if (offered != wanted && !recipe.adapts_architectures) {
      fail(KP_COMPILE_ERROR,
           "cannot build for sm_{}, which {} does not know. Install a later toolkit, or build for "
           "sm_{}, whose PTX runs there too.",
           wanted, compiler, offered);
    }
    recipe.add_architecture(offered);
  }
  return recipe;
}

Strings OfferedArchitectures::common() const {
  Strings common = common_architectures();
  std::erase_if(common, [&](const std::string& each) {
    return std::ranges::count(numbers, std::stoi(each)) == 0;
  });
  return common;
}

}  // namespace kp
