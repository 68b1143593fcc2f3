#include "generate/unit_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "build/source_text.hpp"
#include "generate/stubs.hpp"
#include "library/lookup.hpp"
#include "signature/probe.hpp"

namespace kp {
namespace {

std::string include_source(Workspace& workspace, const Unit& unit) {
  return workspace.include_source(unit.source);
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
  std::string text = "#define KERNPORT_SIGNATURES_ONLY 1\n" + include_source(workspace, unit);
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

std::string cuda_text(Workspace& workspace, const Unit& unit, const fs::path& folder) {
  const bool has_host = std::ranges::any_of(unit.kernels, &KernelInfo::host);
  return fmt::format("#include <kernport/stub/cuda.hpp>\n{}",
                     has_host ? "#include <kernport/stub/plain.hpp>\n" : "") +
         include_source(workspace, unit) + include_stubs(workspace, unit, DeviceKind::cuda, folder);
}

std::string plain_text(Workspace& workspace, const Unit& unit, DeviceKind device,
                       const fs::path& folder) {
  if (unit.kernels.empty()) return include_source(workspace, unit);
  return fmt::format("{}#include <kernport/stub/plain.hpp>\n",
                     device == DeviceKind::cpu ? "#define KERNPORT_CPU_STUBS\n" : "") +
         include_source(workspace, unit) + include_stubs(workspace, unit, device, folder);
}

std::string cpu_text(Workspace& workspace, const Unit& unit, CpuDialect dialect) {
  return fmt::format(
             "#define KERNPORT_CPU 1\n#define KERNPORT_CUDA_ARCH {0}0\n{1}{2}{3}#include "
             "<kernport/stub/cpu.hpp>\n"
             "#define __CUDACC__ 1\n#define __CUDA_ARCH__ {0}0\n",
             cpu_architecture,
             workspace.recipe().sources.size() == 1 ? "#define KERNPORT_ONE_SOURCE\n" : "",
             dialect.lockstep ? "#define KERNPORT_LOCKSTEP\n" : "",
             dialect.converges ? "#define KERNPORT_CONVERGES\n" : "") +
         include_source(workspace, unit) + stub_definitions(unit, DeviceKind::cpu);
}

}  // namespace kp
