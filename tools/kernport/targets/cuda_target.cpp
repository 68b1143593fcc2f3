#include "targets/cuda_target.hpp"

#include "support/error.hpp"
#include "targets/cuda_source.hpp"
#include "targets/plain_stubs.hpp"
#include "toolchain/parallel.hpp"

namespace kp {
namespace {

CompiledUnit compile(Workspace& workspace, Unit& unit, const Strings& code) {
  if (unit.language != FileKind::cuda) return {compile_plain(workspace, unit, DeviceKind::cuda)};
  return compile_cuda(workspace, unit, DeviceKind::cuda,
                      Strings{"--threads", "0"} + gencode_flags(code));
}

CudaBuild build_for(const Strings& architectures, Workspace& workspace, std::vector<Unit>& units) {
  CudaBuild build;
  build.architectures = code_for(architectures);
  const auto work = [&](size_t i) { return compile(workspace, units[i], build.architectures); };
  for (const CompiledUnit& compiled : in_parallel(units.size(), work)) {
    build.objects.push_back(compiled.object);
    if (!compiled.warnings.empty()) build.notes.push_back(compiled.warnings);
    build.files.add(compiled.files);
  }
  build.objects = build.objects + workspace.objects();  // an archive serves what comes before it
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
  const Strings common = workspace.toolchain().architectures.common();
  try {
    return build_for(common, workspace, units);
  } catch (const Error& error) {
    if (error.status() != KP_COMPILE_ERROR) throw;
    CudaBuild build = build_for({common.begin() + 1, common.end()}, workspace, units);
    build.notes.emplace_back("sm_75 is left out: the source needs sm_80 or later");
    return build;
  }
}

}  // namespace kp
