#include "build/cuda_target.hpp"

#include <algorithm>

#include "build/parallel.hpp"
#include "generate/stubs.hpp"
#include "generate/unit_text.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

struct Compiled {
  std::string object;
  std::string warnings;
  FilesRead files;
};

bool block_failed_stubs(Unit& unit, const std::string& output) {
  const auto before = stub_definitions(unit, DeviceKind::cuda);
  for (const Diagnostic& error : read_errors(output)) {
    const auto block = [&](const Place& place) {
      return block_stub_at(unit, DeviceKind::cuda, place, error.message);
    };
    if (std::ranges::none_of(error.places, block)) return false;
  }
  return stub_definitions(unit, DeviceKind::cuda) != before;
}

Compiled compile(Workspace& workspace, Unit& unit, const Strings& code) {
  const fs::path folder = workspace.folder(fmt::format("cuda-{}", unit.index));
  // nvcc derives the names of file-local symbols from this one, so each unit has its own.
  const fs::path text = folder / fmt::format("unit{}.cu", unit.index);
  Compiled compiled{folder / "unit.o"};
  Strings flags{"-c",   "--threads", "0",  "--keep",       "--keep-dir",
                folder, text,        "-o", compiled.object};
  flags = flags + gencode_flags(code);
  const Strings host_flags =
      Strings{"-O2", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"} +
      workspace.preprocessor_flags(unit.source);
  ProcessResult result;
  do {
    write_file(text, cuda_text(workspace, unit));
    result = workspace.nvcc(folder, flags, host_flags);
  } while (result.status != 0 && block_failed_stubs(unit, result.errors));
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);

  compiled.warnings = tidy_output(text, result.errors);
  for (const fs::path& kept : fs::directory_iterator(folder)) {
    if (kept.extension() == ".ii") compiled.files.add(read_file(kept), workspace);
  }
  return compiled;
}

CudaBuild build_for(const Strings& architectures, Workspace& workspace, std::vector<Unit>& units) {
  CudaBuild build{workspace.objects()};
  build.architectures = code_for(architectures);
  const auto work = [&](size_t i) { return compile(workspace, units[i], build.architectures); };
  for (const Compiled& compiled : in_parallel(units.size(), work)) {
    build.objects.push_back(compiled.object);
    if (!compiled.warnings.empty()) build.notes.push_back(compiled.warnings);
    build.files.add(compiled.files);
  }
  return build;
}

}  // namespace

Strings code_for(const Strings& architectures) {
  Strings code;
  for (const std::string& architecture : architectures) code.push_back("sm_" + architecture);
  code.push_back("compute_" + architectures.front());
  if (architectures.size() > 1) code.push_back("compute_" + architectures.back());
  return code;
}

Strings gencode_flags(const Strings& code) {
  Strings flags;
  for (const std::string& name : code)
    flags.push_back(
        fmt::format("-gencode=arch=compute{},code={}", name.substr(name.find('_')), name));
  return flags;
}

CudaBuild build_for_cuda(Workspace& workspace, std::vector<Unit>& units) {
  const Strings& chosen = workspace.recipe().architectures;
  if (!chosen.empty()) return build_for(chosen, workspace, units);
  // Code for one of these also runs on the later GPUs of its major version.
  const Strings modern{"80", "90", "100", "120"};
  try {
    return build_for(Strings{"75"} + modern, workspace, units);
  } catch (const Error&) {
    CudaBuild build = build_for(modern, workspace, units);
    build.notes.emplace_back("sm_75 is left out: the source needs sm_80 or later");
    return build;
  }
}

}  // namespace kp
