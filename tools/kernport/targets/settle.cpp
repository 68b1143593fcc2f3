#include "targets/settle.hpp"

#include <algorithm>
#include <map>

namespace kp {
namespace {

void drop_repeated(std::vector<Unit>& units, const Recipe& recipe) {
  std::set<std::array<std::string, 3>> seen;
  for (Unit& unit : units) {
    std::erase_if(unit.kernels, [&](const KernelInfo& kernel) {
      // Without relocatable device code, each source has variables of its own.
      if (kernel.variable && !kernel.result.is_const && !(recipe.relocatable && kernel.external))
        return false;
      return !seen.insert({kernel.name, kernel.function_type, fs::weakly_canonical(kernel.file)})
                  .second;
    });
  }
}

/// Its file's name, or its whole path if another source has that name.
std::string source_label(const Unit& unit, const Recipe& recipe) {
  const auto name_of_file = [](const fs::path& path) { return path.filename().string(); };
  std::string name = name_of_file(unit.source);
  return std::ranges::count(recipe.sources, name, name_of_file) == 1 ? name : unit.source;
}

/// Of the variables with one name, the only one that kernels use keeps it. If they use several,
/// each of those is listed as "a.cu::name".
void name_variables(std::vector<Unit>& units, const Recipe& recipe) {
  std::map<std::string, std::vector<std::pair<const Unit*, KernelInfo*>>> by_name;
  for (Unit& unit : units) {
    for (KernelInfo& each : unit.kernels) {
      if (!each.variable) continue;
      by_name[each.name].emplace_back(&unit, &each);
      if (units.size() > 1) each.aliases = {variable_key(unit.index, each.name)};
    }
  }
  for (auto& [name, copies] : by_name) {
    for (auto& [unit, variable] : copies) {
      const auto uses = [&users = variable->users](const KernelInfo& kernel) {
        return users.contains(kernel.symbol);
      };
      // With relocatable device code, another source's kernel may call a user.
      variable->unlisted =
          recipe.relocatable ? variable->users.empty() : std::ranges::none_of(unit->kernels, uses);
    }
    const auto used =
        std::ranges::count_if(copies, [](auto& copy) { return !copy.second->unlisted; });
    if (used == 0) copies[0].second->unlisted = false;
    if (used < 2) continue;
    for (auto& [unit, variable] : copies)
      variable->listed_name = source_label(*unit, recipe) + "::" + name;
  }
}

/// With relocatable device code, that may be in any source, in what is linked, or in the code for
/// an architecture that was not probed.
bool may_have_children(const Unit& unit, const std::vector<Unit>& units, const Recipe& recipe) {
  if (!recipe.relocatable) return unit.calls_device_runtime;
  return std::ranges::any_of(units, &Unit::calls_device_runtime) || !recipe.objects.empty() ||
         !recipe.libraries.empty() || recipe.architectures.size() > 1;
}

}  // namespace

void settle_units(std::vector<Unit>& units, const Recipe& recipe) {
  drop_repeated(units, recipe);
  name_variables(units, recipe);
  size_t next_id = 0;
  for (Unit& unit : units) {
    for (KernelInfo& kernel : unit.kernels) {
      kernel.id = next_id++;
      kernel.check_build = recipe.check;
      kernel.childless = !may_have_children(unit, units, recipe);
      // With no reason, the loader says that the target was not built.
      if (!recipe.cuda) kernel.obstacle(DeviceKind::cuda) = "";
      if (!recipe.cpu) kernel.obstacle(DeviceKind::cpu) = "";
    }
  }
}

}  // namespace kp
