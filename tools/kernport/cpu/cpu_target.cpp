#include "cpu/cpu_target.hpp"

#include "build/parallel.hpp"
#include "generate/descriptor.hpp"
#include "generate/stubs.hpp"
#include "signature/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {

CpuBuild::CpuBuild(Workspace& workspace, std::vector<Unit>& units)
    : workspace_(workspace), units_(units), merged_(workspace.folder("cpu") / "merged.o") {
  Strings objects;
  const auto work = [&](size_t i) { return compile_for_cpu(workspace, units[i]); };
  for (CpuUnit& unit : in_parallel(units.size(), work)) {
    if (!unit.object.empty()) objects.push_back(unit.object);
    obstacles_.merge(unit.obstacles);
    files_.add(unit.files);
    repeatable_ = repeatable_ && unit.repeatable;
  }
  // Without its groups, an inline function here is not merged with its twin in the GPU build.
  if (objects.empty() ||
      !run(Strings{"ld", "-r", "--force-group-allocation", "-o", merged_} + objects)) {
    return;
  }
  references_.emplace(merged_);
  block_unreachable();
}

bool CpuBuild::run(const Strings& command) {
  const ProcessResult result = workspace_.run(command);
  if (result.status == 0) return true;
  block_all(fmt::format("{} failed: {}", command[0], trim(result.errors)));
  repeatable_ = false;
  return false;
}

void CpuBuild::block_all(const std::string& reason) {
  for (Unit& unit : units_) {
    for (KernelInfo& kernel : unit.kernels) kernel.block(DeviceKind::cpu, reason);
  }
}

void CpuBuild::block_unreachable() {
  if (!references_) return;
  const Strings at_start = references_->undefined_at_start();
  for (Unit& unit : units_) {
    for (KernelInfo& kernel : unit.kernels) {
      if (kernel.obstacle(DeviceKind::cpu)) continue;
      for (const std::string& symbol :
           references_->undefined_from(stub_symbol(kernel, DeviceKind::cpu)) + at_start) {
        const auto found = obstacles_.find(symbol);
        if (found != obstacles_.end()) kernel.block(DeviceKind::cpu, found->second);
      }
    }
  }
}

Strings CpuBuild::objects() {
  const Strings stubs = stub_symbols(units_, DeviceKind::cpu);
  if (stubs.empty()) return {};
  const fs::path list = merged_.parent_path() / "stubs";
  const fs::path object = merged_.parent_path() / "cpu.o";
  write_file(list, join(stubs, "\n") + "\n");
  if (!run({"objcopy", "--keep-global-symbols", list, merged_, object})) return {};
  return {object};
}

bool CpuBuild::retreat(const std::string& linker_output) {
  const size_t before = stub_symbols(units_, DeviceKind::cpu).size();
  if (before == 0 || !references_) return false;
  for (const std::string& stub : stub_symbols(units_, DeviceKind::cpu)) {
    for (const std::string& symbol : references_->undefined_from(stub)) {
      const std::string name = demangle(symbol);
      if (linker_output.find("undefined reference to `" + name + "'") == std::string::npos)
        continue;
      obstacles_.try_emplace(symbol, "it uses " + name + ", which the CPU build lacks");
    }
  }
  block_unreachable();
  if (stub_symbols(units_, DeviceKind::cpu).size() == before) {
    block_all(fmt::format("the CPU build does not link: {}", trim(linker_output)));
  }
  return true;
}

}  // namespace kp
