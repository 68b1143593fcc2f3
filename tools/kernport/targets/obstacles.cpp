#include "targets/obstacles.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/fatbin.hpp"
#include "signature/names.hpp"
#include "support/elf.hpp"
#include "targets/cpu_code.hpp"
#include "toolchain/loader.hpp"

namespace kp {
namespace {

/// The symbol of a file-local kernel holds a digest of the file, so it is not the probe's.
std::string without_digest(const std::string& symbol) {
  const auto function = demangle_function(symbol);
  return function ? function->name + function->parameters : symbol;
}

std::vector<const char*> c_strings(const Strings& texts) {
  std::vector<const char*> all;
  for (const std::string& text : texts) all.push_back(text.c_str());
  return all;
}

}  // namespace

std::optional<std::string> symbol_in(const PtxModule& module, const KernelInfo& kernel) {
  if (module.entries.contains(kernel.symbol)) return kernel.symbol;
  const auto entry = std::ranges::find(module.entries, without_digest(kernel.symbol),
                                       [](const auto& each) { return without_digest(each.first); });
  return entry == module.entries.end() ? std::nullopt : std::optional(entry->first);
}

void block_by_ptx(std::span<const std::pair<Unit*, std::string>> units, const Strings& modules) {
  std::vector<KernelInfo*> kernels;
  Strings symbols;
  for (const auto& [unit, ptx] : units) {
    const PtxModule module(ptx);
    for (KernelInfo& kernel : unit->kernels) {
      if (!kernel.is_kernel() || kernel.obstacle(DeviceKind::cpu)) continue;
      kernels.push_back(&kernel);
      symbols.push_back(symbol_in(module, kernel).value_or(""));
    }
  }
  const auto reasons =
      nlohmann::json::parse(loader_text(LOADER(kp_cpu_obstacles), c_strings(modules).data(),
                                        modules.size(), c_strings(symbols).data(), symbols.size()))
          .get<Strings>();
  for (size_t index = 0; index < kernels.size(); ++index) {
    if (!reasons.at(index).empty()) kernels[index]->block(DeviceKind::cpu, reasons[index]);
  }
}

Strings relocatable_ptx(const fs::path& object) {
  std::string bytes = read_file(object);
  const auto sections = ElfFile(bytes).sections();
  const auto section = std::ranges::find(sections, "__nv_relfatbin", &ElfFile::Section::name);
  if (section == sections.end()) return {};
  Strings texts;
  const auto all =
      std::string_view(bytes).substr(section->header.sh_offset, section->header.sh_size);
  for (size_t at = 0; (at = all.find_first_not_of('\0', at)) < all.size();) {
    const Fatbin fatbin(all.substr(at));
    if (std::string text = fatbin.ptx_for_cpu(); !text.empty()) texts.push_back(std::move(text));
    at += fatbin.size;
  }
  return texts;
}

std::optional<std::string> gpu_only_symbol(const Toolchain& toolchain, const std::string& symbol) {
  void* stand_in = nullptr;
  check_loader(
      LOADER(kp_cpu_runtime_function)((runtime_prefix(toolchain) + symbol).c_str(), &stand_in));
  const bool is_lacking = is_runtime_symbol(symbol) ? !stand_in : is_gpu_library_symbol(symbol);
  if (!is_lacking) return std::nullopt;
  return "it calls " + symbol + ", which is GPU-only";
}

}  // namespace kp
