#include "build/link.hpp"

#include <fmt/core.h>

#include "generate/descriptor.hpp"
#include "support/text.hpp"

namespace kp {

ProcessResult link_library(Workspace& workspace, const std::vector<Unit>& units,
                           const CudaBuild& cuda, const Strings& cpu_objects,
                           const fs::path& library) {
  const Recipe& recipe = workspace.recipe();
  const fs::path folder = workspace.folder("link");
  write_file(folder / "module.c", descriptor_text(units, cuda.architectures));
  ProcessResult described =
      workspace.host_compiler({"-x", "c", "-fPIC", "-I", own_prefix() / "include", "-c",
                               folder / "module.c", "-o", folder / "module.o"});
  if (described.status != 0) return described;

  const Strings exports = Strings{"kernport_module"} + stub_symbols(units, DeviceKind::cuda) +
                          stub_symbols(units, DeviceKind::cpu);
  write_file(folder / "exports",
             fmt::format("{{ global: {}; local: *; }};\n", join(exports, ";\n")));
  // Unreachable code is dropped, and with it what a file's main() needs from other files.
  Strings host_flags{"-fPIC", "-Wl,--version-script=" + (folder / "exports").string(),
                     "-Wl,--gc-sections,--as-needed,-z,defs,-Bsymbolic,--wrap=exit,--no-demangle"};
  Strings library_dirs = recipe.library_dirs;
  if (!recipe.libraries.empty()) library_dirs.push_back(units[0].files.toolkit_include + "/../lib");
  for (const std::string& path : library_dirs) {
    host_flags = host_flags + Strings{"-L", path, "-Xlinker", "-rpath=" + path};
  }

  Strings flags =
      Strings{"-shared", "-o", library, folder / "module.o"} + cuda.objects + cpu_objects;
  const bool device_link = recipe.relocatable && !cuda.objects.empty();
  flags = flags + (device_link ? gencode_flags(cuda.architectures) : Strings{"--no-device-link"});
  if (cuda.objects.empty()) flags = flags + Strings{"-cudart", "none"};
  for (const std::string& name : recipe.libraries) flags.push_back("-l" + name);
  return workspace.nvcc(folder, flags, host_flags);
}

}  // namespace kp
