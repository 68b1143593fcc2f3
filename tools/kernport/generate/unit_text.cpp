#include "generate/unit_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generate/stubs.hpp"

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
