#include "targets/cpu_target.hpp"

#include <algorithm>

#include "generate/defaults.hpp"
#include "generate/descriptor.hpp"
#include "generate/stubs.hpp"
#include "signature/names.hpp"
#include "support/elf.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/check_object.hpp"
#include "targets/cpu_code.hpp"
#include "targets/missing_symbols.hpp"
#include "targets/obstacles.hpp"
#include "toolchain/parallel.hpp"

namespace kp {
namespace {

/// Moves the constructors to where kernport/stub/cpu_start.h runs them, and the PTX to where
/// NVIDIA's tools do not take it for the GPU's.
constexpr std::string_view cpu_sections = R"(SECTIONS {
  kernport_cpu_init 0 : { *(SORT_BY_INIT_PRIORITY(.init_array.*)) *(.init_array) }
  kernport_cpu_fini 0 : { *(SORT_BY_INIT_PRIORITY(.fini_array.*)) *(.fini_array) }
  .kernport_cpu_ptx 0 : { *(.nv_fatbin) *(__nv_relfatbin) *(__nv_module_id) }
  .kernport_cpu_modules 0 : { *(.nvFatBinSegment) }
}
)";

/// Those that the objects define for others, with an STB_ binding.
std::set<std::string> defined_symbols(const Strings& objects, int binding) {
  std::set<std::string> names;
  for (const std::string& object : objects) {
    std::string bytes = read_file(object);
    const ElfFile file(bytes);
    if (!file.get()) continue;
    for (const ElfFile::Symbol& symbol : file.symbols(SHT_SYMTAB)) {
      if (symbol.section != SHN_UNDEF && GELF_ST_BIND(symbol.entry.st_info) == binding)
        names.insert(symbol.name);
    }
  }
  return names;
}

/// Those that the library's description names.
Strings described_symbols(const std::vector<Unit>& units) {
  Strings symbols = stub_symbols(units, DeviceKind::cpu);
  for (const Unit& unit : units) {
    for (const KernelInfo& kernel : unit.kernels) {
      std::ranges::copy(default_symbols(kernel, DeviceKind::cpu), std::back_inserter(symbols));
      if (kernel.is_kernel()) symbols.push_back(resolver_symbol(kernel, DeviceKind::cpu));
    }
  }
  return symbols;
}

}  // namespace

CpuBuild::CpuBuild(Workspace& workspace, std::vector<Unit>& units)
    : workspace_(workspace), units_(units), merged_(workspace.folder("cpu") / "merged.o") {
  const std::vector<CpuUnit> built =
      in_parallel(units.size(), [&](size_t i) { return compile_for_cpu(workspace, units[i]); });
  Strings objects;
  for (const CpuUnit& each : built) {
    if (!each.object.empty()) objects.push_back(each.object);
    if (!each.warnings.empty()) notes_.push_back(each.warnings);
    files_.add(each.files);
    repeatable_ = repeatable_ && each.repeatable;
  }
  if (objects.empty() ||
      !succeeded(merge_objects(workspace, objects + workspace.objects(), merged_)))
    return;
  auto thunks = std::async(std::launch::async, [&] { return compile_thunks(workspace, merged_); });
  block_by_symbols(units, DeviceKind::cpu, merged_,
                   std::bind_front(gpu_only_symbol, std::cref(workspace.toolchain())));
  block_uninterpreted(built);
  additions_ = {thunks.get()};
  if (!workspace.recipe().check) return;
  CheckObject check;
  for (size_t i = 0; i < built.size(); ++i) check.add(units[i], built[i].ptx);
  additions_.push_back(check.compile(workspace));
}

void CpuBuild::block_uninterpreted(const std::vector<CpuUnit>& built) try {
  std::vector<std::pair<Unit*, std::string>> with_ptx;
  for (size_t i = 0; i < built.size(); ++i) {
    if (!built[i].ptx.empty()) with_ptx.emplace_back(&units_[i], built[i].ptx);
  }
  if (!workspace_.recipe().relocatable) {
    for (const auto& own : with_ptx) block_by_ptx({&own, 1}, {own.second});
  } else if (!with_ptx.empty()) {
    block_by_ptx(with_ptx, relocatable_ptx(merged_));
  }
} catch (const Error& error) {
  block_all(fmt::format("its PTX cannot be read: {}", error.what()));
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
  if (stub_symbols(units_, DeviceKind::cpu).empty()) return {};
  const fs::path folder = merged_.parent_path();
  const fs::path object = folder / "cpu.o";
  write_file(folder / "sections", cpu_sections);
  write_file(folder / "kept", join(described_symbols(units_), "\n") + "\n");
  // objcopy cannot hide a "unique" symbol, such as an inline variable's, so it renames those.
  std::string renamed;
  for (const std::string& symbol : defined_symbols({merged_}, STB_GNU_UNIQUE))
    renamed += fmt::format("{0} {0}.cpu\n", symbol);
  write_file(folder / "renamed", renamed);
  const bool made =
      succeeded(workspace_.run(Strings{"ld", "-r", "-T", folder / "sections", "-o", object} +
                               additions_ + Strings{merged_})) &&
      succeeded(workspace_.run({"objcopy", "--keep-global-symbols", folder / "kept",
                                "--redefine-syms", folder / "renamed", object}));
  return made ? Strings{object} : Strings();
}

void CpuBuild::block_borrowing(const Strings& gpu_objects) {
  if (units_.size() == 1 || gpu_objects.empty() || stub_symbols(units_, DeviceKind::cpu).empty())
    return;
  const auto theirs = defined_symbols(gpu_objects, STB_GLOBAL);
  block_by_symbols(units_, DeviceKind::cpu, merged_,
                   [&](const std::string& symbol) -> std::optional<std::string> {
                     if (!theirs.contains(symbol) || is_runtime_symbol(symbol)) return std::nullopt;
                     return "it uses " + demangle(symbol) +
                            ", whose source does not compile for the CPU";
                   });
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
