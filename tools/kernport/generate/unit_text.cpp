#include "generate/unit_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "build/source_text.hpp"
#include "generate/stubs.hpp"
#include "library/lookup.hpp"

namespace kp {
namespace {

std::string include_host_stubs(DeviceKind device) {
  return fmt::format("{}#include <kernport/stub/plain.hpp>\n",
                     device == DeviceKind::cpu ? "#define KERNPORT_CPU_STUBS\n" : "");
}

std::string include_stubs(Workspace& workspace, const Unit& unit, DeviceKind device,
                          const fs::path& folder) {
  write_file(folder / "stubs.h", "#pragma GCC system_header\n" + stub_definitions(unit, device));
  return workspace.include_line(folder / "stubs.h");
}

}  // namespace

std::string instance_pointer(size_t index) { return fmt::format("kernport_instance_{}", index); }

std::string probe_text(Workspace& workspace, const Unit& unit) {
  const Recipe& recipe = workspace.recipe();
  std::string text = "#define KERNPORT_SIGNATURES_ONLY 1\n" + workspace.include_source(unit.source);
  for (size_t index = 0; index < recipe.instantiate.size(); ++index) {
    const std::string& name = recipe.instantiate[index];
    if (source_of_instance(recipe, name) != unit.index) continue;
    // The PTX then shows which kernel the name stands for.
    const bool kernel = unit.language == FileKind::cuda &&
                        std::ranges::count(recipe.exports, stem(name), stem) == 0;
    text += fmt::format("#line 1 \"instantiate {0}\"\n{1}auto* {2} = &{0};\n", name,
                        kernel ? "__device__ " : "", instance_pointer(index));
  }
  return text;
}

std::string cuda_text(Workspace& workspace, const Unit& unit, DeviceKind device,
                      const fs::path& folder) {
  const bool has_host = std::ranges::any_of(unit.kernels, &KernelInfo::host);
  return "#include <kernport/stub/cuda.hpp>\n" + (has_host ? include_host_stubs(device) : "") +
         workspace.include_source(unit.source) + include_stubs(workspace, unit, device, folder);
}

std::string plain_text(Workspace& workspace, const Unit& unit, DeviceKind device,
                       const fs::path& folder) {
  if (unit.kernels.empty()) return workspace.include_source(unit.source);
  return include_host_stubs(device) + workspace.include_source(unit.source) +
         include_stubs(workspace, unit, device, folder);
}

}  // namespace kp
