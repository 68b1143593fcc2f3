#include "targets/cuda_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generate/stubs.hpp"
#include "generate/unit_text.hpp"
#include "signature/names.hpp"
#include "signature/ptx.hpp"
#include "targets/plain_stubs.hpp"

namespace kp {
namespace {

/// A static's symbol may hold a digest of the file, so it is not the probe's.
void name_statics(Unit& unit, DeviceKind device, const std::string& ptx) {
  const PtxModule module(ptx);
  for (const auto& [symbol, type] : module.variables) {
    const auto own =
        std::ranges::find(unit.statics, local_static_name(symbol).value_or(""), &LocalStatic::name);
    if (own != unit.statics.end() && own->size == type->size)
      own->symbols[static_cast<size_t>(device)] = symbol;
  }
}

}  // namespace

CompiledUnit compile_cuda(Workspace& workspace, Unit& unit, DeviceKind device, const Strings& flags,
                          const std::string& prelude) {
  const fs::path folder = workspace.folder(fmt::format("{}-{}", name_of(device), unit.index));
  // nvcc derives the names of file-local symbols from this one, so each unit has its own.
  const fs::path text = folder / fmt::format("unit{}.cu", unit.index);
  CompiledUnit compiled{folder / "unit.o"};
  const Strings own{"-c", "--keep", "--keep-dir", folder, text, "-o", compiled.object};
  const Strings host_flags = object_flags() + workspace.preprocessor_flags(unit.source);
  const auto purpose =
      device == DeviceKind::cpu ? Workspace::Purpose::cpu_code : Workspace::Purpose::code;
  ProcessResult result;
  do {
    write_file(text, prelude + cuda_text(workspace, unit, device, folder));
    result = workspace.nvcc(purpose, folder, own + flags, host_flags);
  } while (result.status != 0 && block_failed_stubs(unit, device, result.errors));
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);

  compiled.warnings = tidy_output(text, result.errors);
  for (const fs::path& kept : fs::directory_iterator(folder)) {
    if (kept.extension() == ".ii") compiled.files.add(read_file(kept), workspace);
    if (kept.extension() != ".ptx") continue;
    compiled.ptx = read_file(kept);
    if (!unit.statics.empty()) name_statics(unit, device, compiled.ptx);
  }
  return compiled;
}

}  // namespace kp
