#include "signature/probe_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "signature/kernel_templates.hpp"
#include "toolchain/source_text.hpp"

namespace kp {

std::string instance_pointer(size_t index) { return fmt::format("kernport_instance_{}", index); }

std::string probe_head(Workspace& workspace, const Unit& unit) {
  return "#define KERNPORT_SIGNATURES_ONLY 1\n" + workspace.include_source(unit.source);
}

std::string probe_text(Workspace& workspace, const Unit& unit) {
  const Recipe& recipe = workspace.recipe();
  std::string text = probe_head(workspace, unit);
  for (size_t index = 0; index < recipe.instantiate.size(); ++index) {
    const std::string& name = recipe.instantiate[index];
    if (source_of_instance(recipe, name) != unit.index) continue;
    // The PTX then shows which kernel the name stands for.
    const bool kernel = unit.language == FileKind::cuda &&
                        std::ranges::count(recipe.exports, stem(name), stem) == 0;
    const auto [declarations, address] = instance_text(unit.templates, name, index);
    text += fmt::format("#line 1 \"instantiate {}\"\n{}{}auto* {} = {};\n", name, declarations,
                        kernel ? "__device__ " : "", instance_pointer(index), address);
  }
  return text;
}

}  // namespace kp
