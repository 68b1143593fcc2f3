#include "signature/host_probe.hpp"

#include <algorithm>
#include <regex>

#include "signature/debug_info.hpp"
#include "signature/names.hpp"
#include "signature/probe.hpp"
#include "signature/probe_text.hpp"
#include "support/error.hpp"
#include "toolchain/diagnostics.hpp"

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

/// An object's DWARF is not yet relocated, so the result is linked, as a program that never runs.
/// What other sources define is made weak for that, since ld demands a hidden symbol.
std::string compile_with_debug_info(Workspace& workspace, const Unit& unit) {
  const fs::path folder = workspace.folder(fmt::format("host-{}", unit.index));
  const fs::path text = folder / (unit.language == FileKind::cuda ? "unit.cu" : "unit.cpp");
  const fs::path object = folder / "unit.o";
  write_file(text, probe_text(workspace, unit));
  const std::string code = "compute_" + probe_architecture(workspace.recipe());
  ProcessResult result = workspace.nvcc(
      Workspace::Purpose::probe, folder,
      {"-c", "-fdevice-syntax-only", "-arch", code, "-code", code, text, "-o", object},
      Strings{"-g", "-O0",
              workspace.uses_clang() ? "-fstandalone-debug" : "-femit-class-debug-always"} +
          workspace.preprocessor_flags(unit.source));
  if (result.status == 0) result = workspace.run({"objcopy", "--weaken", object});
  if (result.status == 0) {
    result = workspace.run({"ld", "-static", "-e", "0", "--unresolved-symbols=ignore-all", object,
                            "-o", folder / "unit"});
  }
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);
  return read_file(folder / "unit");
}

/// A host function's `const char*` is text, also where char has no sign.
void keep_as_text(ParameterInfo& info) {
  const SharedType& type = info.type;
  if (!type || type->kind != KP_TYPE_POINTER || !type->read_only || !type->element->is_char) return;
  info.type = share({KP_TYPE_POINTER, type->size, true,
                     share({.kind = KP_TYPE_SIGNED, .size = 1, .is_char = true})});
}

bool is_settled(const KernelInfo& kernel) {
  const auto simple = [](const ParameterInfo& p) { return p.type && p.type->is_simple(); };
  return kernel.variable ? simple(kernel.result)
                         : kernel.parameters.size() == kernel.parameter_count &&
                               std::ranges::all_of(kernel.parameters, simple);
}

/// The host's parameters, with the names that only the device's DWARF has. That may have lost some,
/// so a name is used only if matching from either end puts it in the same place.
std::vector<ParameterInfo> named(std::vector<ParameterInfo> full,
                                 const std::vector<ParameterInfo>& partial) {
  const auto size_of = [](const ParameterInfo& p) { return p.type ? p.type->size : 0; };
  const auto place = [&](bool backwards) {
    std::vector<size_t> places(partial.size(), SIZE_MAX);
    for (size_t i = 0, next = 0; i < full.size() && next < partial.size(); ++i) {
      const size_t at = backwards ? full.size() - 1 - i : i;
      const size_t own = backwards ? partial.size() - 1 - next : next;
      const bool may_be_lost =
          full.size() - i > partial.size() - next && full[at].type && !full[at].type->name.empty();
      const bool alike = size_of(full[at]) == size_of(partial[own]) && partial[own].type &&
                         !partial[own].type->name.empty();
      if (may_be_lost && !alike) continue;
      places[own] = at;
      ++next;
    }
    return places;
  };
  const auto forwards = place(false);
  const auto backwards = place(true);
  for (ParameterInfo& parameter : full) {
    if (parameter.name.starts_with("__cuda_")) parameter.name.clear();
  }
  for (size_t i = 0; i < partial.size(); ++i) {
    if (forwards[i] != backwards[i] || forwards[i] == SIZE_MAX) continue;
    full[forwards[i]].name = partial[i].name;
    // The host's has lost the typedef that makes an integer a texture.
    if (partial[i].type && partial[i].type->is_simple()) full[forwards[i]] = partial[i];
  }
  return full;
}

void take_host_types(Unit& unit, DebugInfo& debug) {
  std::map<std::string, const DebugEntity*> twins;  // an anonymous namespace's symbol varies
  for (const auto& [symbol, function] : debug.functions) twins[demangle(symbol)] = &function;
  for (KernelInfo& kernel : unit.kernels) {
    if (is_settled(kernel)) continue;
    if (kernel.variable) {
      const bool is_const = kernel.result.is_const;
      kernel.result = debug.variables[kernel.name].result;
      kernel.result.is_const = is_const;
    } else if (const DebugEntity* twin = twins[demangle(kernel.symbol)]) {
      kernel.parameters = named(twin->parameters, kernel.parameters);
    } else {
      kernel.parameters.clear();
    }
  }
}

}  // namespace

void probe_host(Workspace& workspace, Unit& unit, const std::set<std::string>& device_symbols) {
  const Strings& exports = workspace.recipe().exports;
  if (exports.empty() && std::ranges::all_of(unit.kernels, is_settled) &&
      !may_have_host_functions(unit))
    return;
  std::string bytes = compile_with_debug_info(workspace, unit);
  DebugInfo debug(ElfFile(bytes), [&](const std::string& path) {
    return unit.owns(path, workspace) || path.ends_with(".stub.c");
  });
  take_host_types(unit, debug);
  std::set<std::string> kernels;
  for (const KernelInfo& kernel : unit.kernels) kernels.insert(kernel.name);

  for (auto& [symbol, function] : debug.functions) {
    if (!unit.owns(function.file, workspace)) continue;
    KernelInfo info;
    info.host = true;
    info.file = workspace.restore_paths(function.file);
    const auto name = demangle_function(symbol);
    info.name = name ? name->name : function.qualified_name;
    const bool plain_c =
        !name && function.external && symbol != "main" && !device_symbols.contains(symbol);
    if (kernels.contains(info.name) || (!plain_c && std::ranges::count(exports, info.name) == 0))
      continue;
    info.symbol = symbol;
    info.line = function.line;
    info.function_type =
        name && !name->parameters.empty()
            ? fmt::format("decltype(kernport_overload<void{}>::kernport_of(&::{}))",
                          name->parameters, info.name)
            : "decltype(&::" + info.name + ")";
    info.parameter_count = function.parameters.size();
    info.parameters = std::move(function.parameters);
    info.result = std::move(function.result);
    std::ranges::for_each(info.parameters, keep_as_text);
    keep_as_text(info.result);
    unit.kernels.push_back(std::move(info));
  }
}

}  // namespace kp
