#include "signature/host_probe.hpp"

#include <algorithm>
#include <regex>

#include "build/diagnostics.hpp"
#include "generate/unit_text.hpp"
#include "signature/debug_info.hpp"
#include "signature/names.hpp"
#include "signature/probe.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

/// The compile takes a second or two, so it is skipped for a file that cannot have any.
bool may_have_host_functions(const Unit& unit) {
  static const std::regex linkage(
      R"(extern\s{0,99}"C"(?!\s{0,99}(__global__|__device__|__constant__)))");
  return std::ranges::any_of(unit.files.user, [](const std::string& file) {
    const std::string text = read_file(file);
    return text.find("\"C\"") != std::string::npos && std::regex_search(text, linkage);
  });
}

/// A shared library, because an object's DWARF is not yet relocated.
std::string compile(Workspace& workspace, const Unit& unit) {
  const fs::path folder = workspace.folder(fmt::format("host-{}", unit.index));
  const fs::path text = folder / "unit.cu";
  write_file(text, probe_text(workspace, unit));
  const std::string code = "compute_" + probe_architecture(workspace.recipe());
  const ProcessResult result =
      workspace.nvcc(folder,
                     {"-w", "-shared", "--no-device-link", "-cudart", "none", "-arch", code,
                      "-code", code, text, "-o", folder / "unit.so"},
                     Strings{"-g", "-fPIC"} + workspace.preprocessor_flags(unit.source));
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);
  return read_file(folder / "unit.so");
}

}  // namespace

void probe_host_functions(Workspace& workspace, Unit& unit,
                          const std::set<std::string>& device_symbols) {
  const Strings& exports = workspace.recipe().exports;
  if (exports.empty() && !may_have_host_functions(unit)) return;
  std::string bytes = compile(workspace, unit);
  const ElfFile library(bytes);
  std::set<std::string> kernels;
  for (const KernelInfo& kernel : unit.kernels) kernels.insert(kernel.name);

  for (auto& [symbol, function] : read_debug_functions(library)) {
    KernelInfo info;
    info.host = true;
    info.file = workspace.restore_paths(function.file);
    if (info.file.starts_with(workspace.root().native()) || unit.files.system.contains(info.file))
      continue;
    const auto name = demangle_function(symbol);
    info.name = name ? name->name : function.qualified_name;
    const bool plain_c =
        !name && function.external && symbol != "main" && !device_symbols.contains(symbol);
    if (kernels.contains(info.name) || (!plain_c && std::ranges::count(exports, info.name) == 0))
      continue;
    info.symbol = symbol;
    info.line = function.line;
    info.function_type =
        name ? fmt::format("decltype(kernport_overload<void{}>::kernport_of(&::{}))",
                           name->parameters, info.name)
             : "decltype(&::" + info.name + ")";
    info.parameters = std::move(function.parameters);
    info.result = std::move(function.result);
    unit.kernels.push_back(std::move(info));
  }
}

}  // namespace kp
