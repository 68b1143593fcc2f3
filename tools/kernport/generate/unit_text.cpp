#include "generate/unit_text.hpp"

#include <fmt/core.h>

#include "generate/stubs.hpp"
#include "signature/probe.hpp"

namespace kp {
namespace {

/// Includes a header of Kernport's, hidden from defines such as N or size. A reserved name is
/// meant for the system's headers, and stays.
std::string include_support(const Recipe& recipe, const char* header) {
  std::string before;
  std::string after;
  for (const std::string& macro : recipe.macros) {
    const std::string name = macro.substr(2, macro.find_first_of("=(") - 2);
    if (name.starts_with('_')) continue;
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
  }
  return fmt::format("{}#include <{}>\n{}", before, header, after);
}

std::string include_source(Workspace& workspace, const Unit& unit) {
  std::string text;
  for (const std::string& path : workspace.recipe().pre_includes)
    text += workspace.include_line(path);
  return text + workspace.include_line(unit.source);
}

}  // namespace

std::string probe_text(Workspace& workspace, const Unit& unit) {
  std::string text = include_source(workspace, unit);
  if (unit.index != 0) return text;
  size_t count = 0;
  for (const std::string& name : workspace.recipe().instantiate) {
    text += fmt::format("#line 1 \"instantiate {0}\"\nauto* kernport_instance_{1} = &{0};\n", name,
                        count++);
  }
  return text;
}

std::string cuda_text(Workspace& workspace, const Unit& unit) {
  return include_support(workspace.recipe(), "kernport/stub/cuda.hpp") +
         include_source(workspace, unit) + stub_definitions(unit, DeviceKind::cuda);
}

std::string cpu_text(Workspace& workspace, const Unit& unit) {
  return include_support(workspace.recipe(), "kernport/stub/cpu.hpp") +
         fmt::format("#include <assert.h>\n#define __CUDACC__ 1\n#define __CUDA_ARCH__ {}0\n",
                     cpu_architecture) +
         include_source(workspace, unit) + stub_definitions(unit, DeviceKind::cpu);
}

}  // namespace kp
