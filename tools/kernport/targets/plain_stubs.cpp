#include "targets/plain_stubs.hpp"

#include <fmt/format.h>

#include "generate/stubs.hpp"
#include "generate/unit_text.hpp"

namespace kp {

std::string compile_plain(Workspace& workspace, Unit& unit, DeviceKind device) {
  if (!unit.object.empty()) return unit.object;
  const fs::path folder = workspace.folder(fmt::format("plain-{}-{}", name_of(device), unit.index));
  return compile_plain(
      workspace, unit, folder, [&] { return plain_text(workspace, unit, device, folder); },
      [&](const std::string& errors) { return block_failed_stubs(unit, device, errors); });
}

}  // namespace kp
