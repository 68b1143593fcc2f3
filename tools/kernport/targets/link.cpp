#include "targets/link.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generate/descriptor.hpp"
#include "generate/direct_stubs.hpp"
#include "support/text.hpp"

namespace kp {

Strings linker_flags(const Recipe& recipe, const FilesRead& files) {
  Strings host_flags;
  for (const std::string& flag : recipe.linker_flags)
    host_flags = host_flags + Strings{"-Xlinker", flag};
  // The nvcc of NVIDIA's wheels looks for its own libraries in a folder that they lack.
  const std::string toolkit_libraries = files.toolkit_include + "/../lib";
  Strings library_dirs = recipe.library_dirs;
  if (!recipe.libraries.empty()) {
    host_flags.emplace_back("-Wl,-rpath=$ORIGIN");
    library_dirs.push_back(toolkit_libraries);
  }
  for (const std::string& path : library_dirs) {
    host_flags = host_flags + Strings{"-L", path, "-Xlinker", "-rpath=" + path};
  }
  return host_flags + Strings{"-L", toolkit_libraries};
}

Linker::Linker(Workspace& workspace, const std::vector<Unit>& units)
    : workspace_(workspace), units_(units), folder_(workspace.folder("link")) {
  const Recipe& recipe = workspace.recipe();
  describe(recipe.cuda && !recipe.architectures.empty() ? code_for(recipe.architectures)
                                                        : Strings());
}

void Linker::describe(const Strings& architectures) {
  std::string text = descriptor_text(units_, architectures) + direct_stubs(units_).text;
  if (text == text_) return;
  if (described_.valid()) described_.wait();
  text_ = std::move(text);
  write_file(folder_ / "module.c", text_);
  described_ = std::async(std::launch::async, [this] {
    return workspace_.host_compiler({"-x", "c", "-fPIC", "-I", own_prefix() / "include", "-c",
                                     folder_ / "module.c", "-o", folder_ / "module.o"});
  });
}

ProcessResult Linker::link(const CudaBuild& cuda, const Strings& cpu_objects,
                           const fs::path& library) {
  const Recipe& recipe = workspace_.recipe();
  describe(cuda.architectures);
  if (described_.get().status != 0) return described_.get();

  Strings exports = Strings{"kernport_module"} + stub_symbols(units_, DeviceKind::cuda) +
                    stub_symbols(units_, DeviceKind::cpu) + direct_stubs(units_).symbols;
  if (!cpu_objects.empty()) exports.emplace_back("kernport_connect");
  write_file(folder_ / "exports",
             fmt::format("{{ global: {}; local: *; }};\n", join(exports, ";\n")));
  // Unreachable code is dropped, and with it what a file's main() needs from other files.
  Strings host_flags{"-Wl,--version-script=" + (folder_ / "exports").string(),
                     "-Wl,--gc-sections,--as-needed,-z,defs,-Bsymbolic,--wrap=exit,--no-demangle"};
  // OpenMP's idle threads would crash if their code went with the library.
  if (std::ranges::count(recipe.host_flags, "-fopenmp") +
          std::ranges::count(recipe.libraries, "gomp") >
      0)
    host_flags.emplace_back("-Wl,-z,nodelete");
  host_flags = host_flags + linker_flags(recipe, units_[0].files);

  Strings flags =
      Strings{"-shared", "-o", library, folder_ / "module.o"} + cuda.objects + cpu_objects;
  const bool device_link = recipe.relocatable && !cuda.objects.empty();
  flags = flags + (device_link ? gencode_flags(cuda.architectures) : Strings{"--no-device-link"});
  if (cuda.objects.empty()) flags = flags + Strings{"-cudart", "none"};
  for (const std::string& name : recipe.libraries) flags.push_back("-l" + name);
  return workspace_.nvcc(Workspace::Purpose::code, folder_, flags, host_flags);
}

}  // namespace kp
