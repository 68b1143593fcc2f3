#include "cpu/cpu_target.hpp"

#include "build/missing_symbols.hpp"
#include "build/parallel.hpp"
#include "generate/descriptor.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {

CpuBuild::CpuBuild(Workspace& workspace, std::vector<Unit>& units)
    : workspace_(workspace), units_(units), merged_(workspace.folder("cpu") / "merged.o") {
  Strings objects;
  Obstacles obstacles;
  const auto work = [&](size_t i) { return compile_for_cpu(workspace, units[i]); };
  for (CpuUnit& unit : in_parallel(units.size(), work)) {
    if (!unit.object.empty()) objects.push_back(unit.object);
    obstacles.merge(unit.obstacles);
    files_.add(unit.files);
    repeatable_ = repeatable_ && unit.repeatable;
  }
  if (objects.empty() ||
      !succeeded(merge_objects(workspace, objects + workspace.objects(), merged_)))
    return;
  // The link would find CUDA's real libraries, and hand them the host's memory.
  block_by_symbols(units, DeviceKind::cpu, merged_,
                   [&](const std::string& symbol) -> std::optional<std::string> {
                     if (obstacles.contains(symbol)) return obstacles[symbol];
                     if (is_gpu_api(symbol)) return "it calls " + symbol + ", which is GPU-only";
                     return std::nullopt;
                   });
}

bool CpuBuild::succeeded(const ProcessResult& result) {
  if (result.status == 0) return true;
  block_all(fmt::format("its objects could not be joined: {}", trim(result.errors)));
  repeatable_ = false;
  return false;
}

void CpuBuild::block_all(const std::string& reason) {
  for (Unit& unit : units_) {
    for (KernelInfo& kernel : unit.kernels) kernel.block(DeviceKind::cpu, reason);
  }
}

Strings CpuBuild::objects() {
  const Strings stubs = stub_symbols(units_, DeviceKind::cpu);
  if (stubs.empty()) return {};
  const fs::path list = merged_.parent_path() / "stubs";
  const fs::path object = merged_.parent_path() / "cpu.o";
  write_file(list, join(stubs, "\n") + "\n");
  if (!succeeded(workspace_.run({"objcopy", "--keep-global-symbols", list, merged_, object})))
    return {};
  return {object};
}

bool CpuBuild::block_missing(const std::string& linker_output) {
  return !stub_symbols(units_, DeviceKind::cpu).empty() &&
         block_by_symbols(units_, DeviceKind::cpu, merged_, missed_by_linker(linker_output));
}

bool CpuBuild::give_up(const std::string& linker_output) {
  if (stub_symbols(units_, DeviceKind::cpu).empty()) return false;
  block_all(fmt::format("the CPU build does not link: {}", trim(linker_output)));
  return true;
}

}  // namespace kp
