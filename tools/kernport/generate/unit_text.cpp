#include "generate/unit_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "generate/stubs.hpp"
#include "signature/probe.hpp"

namespace kp {
namespace {

std::string include_source(Workspace& workspace, const Unit& unit) {
  std::string text = workspace.include_line(workspace.macros_header());
  for (const std::string& path : workspace.recipe().pre_includes)
    text += workspace.include_line(path);
  return text + workspace.include_line(unit.source);
}

}  // namespace

std::string probe_text(Workspace& workspace, const Unit& unit) {
  std::string text = "#define KERNPORT_SIGNATURES_ONLY 1\n" + include_source(workspace, unit);
  if (unit.index != 0) return text;
  size_t count = 0;
  for (const std::string& name : workspace.recipe().instantiate) {
    text += fmt::format("#line 1 \"instantiate {0}\"\nauto* kernport_instance_{1} = &{0};\n", name,
                        count++);
  }
  return text;
}

std::string cuda_text(Workspace& workspace, const Unit& unit) {
  const bool has_host = std::ranges::any_of(unit.kernels, &KernelInfo::host);
  return fmt::format("#include <kernport/stub/cuda.hpp>\n{}",
                     has_host ? "#include <kernport/stub/cuda_host.hpp>\n" : "") +
         include_source(workspace, unit) + stub_definitions(unit, DeviceKind::cuda);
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
