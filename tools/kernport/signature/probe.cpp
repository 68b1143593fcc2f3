#include "signature/probe.hpp"

#include <algorithm>

#include "model/templates.hpp"
#include "signature/debug_info.hpp"
#include "signature/default_arguments.hpp"
#include "signature/host_probe.hpp"
#include "signature/kernel_templates.hpp"
#include "signature/names.hpp"
#include "signature/plain_source.hpp"
#include "signature/probe_text.hpp"
#include "signature/ptx.hpp"
#include "signature/ptx_state.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/diagnostics.hpp"
#include "toolchain/source_text.hpp"

namespace kp {
namespace {

/// An extern "C" symbol does not tell the kernel's namespace, and nor does DWARF. nvcc's
/// registration code does: `((void (*)(int))ns::name), name, ...`.
std::string qualified_name(const std::string& symbol, const std::string& registrations) {
  const size_t end = registrations.find(fmt::format("{0}), {0},", symbol));
  if (end == std::string::npos) return symbol;
  const size_t start = registrations.rfind(')', end) + 1;
  return replace_all(registrations.substr(start, end - start), "_NV_ANON_NAMESPACE::", "") + symbol;
}

std::map<std::string, uint32_t> static_shared_sizes(const ElfFile& cubin, int architecture) {
  constexpr std::string_view prefix = ".nv.shared.";
  const uint64_t reserved = architecture >= 90 ? 1024 : 0;  // counted in from sm_90 on
  std::map<std::string, uint32_t> sizes;
  for (const ElfFile::Section& section : cubin.sections()) {
    if (!section.name.starts_with(prefix)) continue;
    sizes[section.name.substr(prefix.size())] =
        static_cast<uint32_t>(std::max(section.header.sh_size, reserved) - reserved);
  }
  return sizes;
}

void check_types(KernelInfo& kernel) {
  if (kernel.name.find('{') != std::string::npos || kernel.name.find(")::") != std::string::npos) {
    kernel.block("its name has a lambda or a local type in it, which no other code can name");
  }
  if (kernel.parameters.size() != kernel.parameter_count) {
    kernel.parameters.assign(kernel.parameter_count, {"", "?"});
    kernel.block("the compilers' debug information lacks one of its parameters");
  }
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (kernel.parameters[i].type) continue;
    kernel.block(fmt::format("parameter {} has the type {}, which Kernport cannot pass", i + 1,
                             kernel.parameters[i].spelling));
  }
  if (kernel.result.spelling.starts_with("cudaError")) {
    kernel.result.type = nullptr;  // it becomes the stub's status
  } else if (kernel.host && !kernel.result.type) {
    kernel.block(fmt::format("it returns {}, which Kernport cannot pass", kernel.result.spelling));
  }
}

void read_variables(Unit& unit, const Workspace& workspace, const DebugInfo& debug,
                    const PtxUses& uses, const std::string& registrations) {
  for (const auto& [name, entity] : debug.variables) {
    if (local_static_name(entity.symbol) || name.starts_with("kernport_instance_")) continue;
    // A constant of the host's that device code reads has no address there.
    if (entity.result.is_const &&
        registrations.find(fmt::format("__shadow_var({},", entity.symbol)) == std::string::npos)
      continue;
    KernelInfo& variable = unit.kernels.emplace_back();
    variable.variable = true;
    variable.name = name;
    variable.file = workspace.restore_paths(entity.file);
    variable.line = entity.line;
    variable.result = entity.result;
    variable.external = entity.external;
    variable.users = uses.users_of(entity.symbol);
  }
}

/// Returns the symbols of all the device functions.
std::set<std::string> read_kernels(Unit& unit, const Workspace& workspace, const fs::path& folder,
                                   int architecture) {
  const std::string ptx_text = read_file(folder / "unit.ptx");
  const PtxModule ptx(ptx_text);
  const PtxUses uses(ptx_text);
  const auto stateful = uses.functions_with_state();
  const std::string registrations = read_file(folder / "unit.cudafe1.stub.c");
  std::string bytes = read_file(folder / "unit.cubin");
  const ElfFile cubin(bytes);
  DebugInfo debug(cubin, [&](const std::string& path) { return unit.owns(path, workspace); });
  auto& functions = debug.functions;
  // With relocatable device code, what a kernel calls in another source may use one.
  const auto with_variables =
      workspace.recipe().relocatable ? stateful : uses.functions_with(debug.variable_symbols());
  auto shared = static_shared_sizes(cubin, architecture);

  const Strings& instances = workspace.recipe().instantiate;

  unit.toolkit_version = ptx.toolkit_version;
  unit.calls_device_runtime = calls_device_runtime(ptx_text);
  for (const auto& [symbol, entry] : ptx.entries) {
    if (debug.unwanted.contains(symbol)) continue;
    DebugEntity& function = functions[symbol];
    KernelInfo kernel;
    kernel.file = workspace.restore_paths(function.file);
    kernel.symbol = symbol;
    kernel.line = function.line;
    const auto name = demangle_function(symbol);
    kernel.name = name ? name->name : qualified_name(symbol, registrations);
    kernel.function_type = name && !name->parameters.empty() ? "void (*)" + name->parameters
                                                             : "decltype(&::" + kernel.name + ")";
    kernel.parameters = std::move(function.parameters);
    kernel.max_threads = entry.max_threads;
    kernel.required = entry.required;
    for (size_t index = 0; index < instances.size(); ++index) {
      const auto pointer = ptx.pointers.find(instance_pointer(index));
      if (pointer != ptx.pointers.end() && pointer->second == symbol)
        kernel.aliases.push_back(instances[index]);
    }
    kernel.static_shared = shared[symbol];
    kernel.self_contained = !stateful.contains(symbol);
    kernel.uses_variables = with_variables.contains(symbol);
    kernel.parameter_count = entry.parameters.size();
    unit.kernels.push_back(std::move(kernel));
  }
  read_variables(unit, workspace, debug, uses, registrations);
  for (const auto& [symbol, type] : ptx.variables) {
    const auto name =
        debug.local_statics.contains(symbol) ? local_static_name(symbol) : std::nullopt;
    if (name) unit.statics.push_back({*name, type->size});
  }
  std::set<std::string> symbols;
  for (const auto& function : functions) symbols.insert(function.first);
  return symbols;
}

/// A call's deduction is written from them.
void read_templates_first(Workspace& workspace, Unit& unit, const fs::path& text,
                          const std::string& architecture) {
  const fs::path output = text.parent_path() / "templates.ii";
  write_file(text, probe_head(workspace, unit));
  const ProcessResult result =
      workspace.nvcc(Workspace::Purpose::probe, text.parent_path(),
                     {"-E", "-arch=sm_" + architecture, text, "-o", output},
                     workspace.preprocessor_flags(unit.source));
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);
  const std::string preprocessed = read_file(output);
  unit.files.add(preprocessed, workspace);
  unit.templates = templates_in(preprocessed, unit, workspace);
}

/// Returns the preprocessed source.
std::string probe_cuda(Workspace& workspace, Unit& unit) {
  const std::string architecture = probe_architecture(workspace.recipe());
  const fs::path folder = workspace.folder(fmt::format("probe-{}", unit.index));
  const fs::path text = folder / "unit.cu";
  if (std::ranges::any_of(workspace.recipe().instantiate, is_call_name))
    read_templates_first(workspace, unit, text, architecture);
  write_file(text, probe_text(workspace, unit));
  const ProcessResult result =
      workspace.nvcc(Workspace::Purpose::probe, folder,
                     {"-G", "-cubin", "-arch=sm_" + architecture, "--keep", "--keep-dir", folder,
                      text, "-o", folder / "unit.cubin"},
                     workspace.preprocessor_flags(unit.source));
  refuse_failed_deduction(result.errors);
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);
  std::string preprocessed = read_file(folder / "unit.cpp1.ii");
  unit.files.add(preprocessed, workspace);
  unit.templates = templates_in(preprocessed, unit, workspace);
  probe_host(workspace, unit, read_kernels(unit, workspace, folder, std::stoi(architecture)));
  return preprocessed;
}

/// The same, for C or C++. The functions of C are for the other sources, as an object's are.
std::string probe_plain(Workspace& workspace, Unit& unit) {
  std::string preprocessed = preprocess_plain(workspace, unit);
  unit.files.toolkit_include = workspace.toolkit_include();
  unit.files.add(preprocessed, workspace);
  if (unit.language == FileKind::cpp) probe_host(workspace, unit, {});
  if (unit.kernels.empty()) {
    unit.object =
        compile_plain(workspace, unit, workspace.folder(fmt::format("plain-{}", unit.index)),
                      [&] { return workspace.include_source(unit.source); });
  }
  return preprocessed;
}

Unit probe_as(FileKind language, Workspace& workspace, size_t index) {
  Unit unit{index, workspace.recipe().sources[index], language};
  const std::string preprocessed =
      language == FileKind::cuda ? probe_cuda(workspace, unit) : probe_plain(workspace, unit);
  std::erase_if(unit.kernels, [](const KernelInfo& k) { return k.variable && !k.result.type; });
  std::ranges::for_each(unit.kernels, check_types);
  std::ranges::stable_sort(unit.kernels, {}, [](auto& k) { return std::tie(k.file, k.line); });
  add_default_arguments(unit, preprocessed, workspace);
  return unit;
}

}  // namespace

bool Unit::owns(const std::string& path, const Workspace& workspace) const {
  const std::string file = workspace.restore_paths(path);
  return !file.starts_with(workspace.root().native()) && !files.system.contains(file);
}

std::string Unit::own_path(const std::string& path, const Workspace& workspace) const {
  return !path.starts_with('<') && owns(path, workspace) ? workspace.restore_paths(path) : "";
}

std::string probe_architecture(const Recipe& recipe) {
  return recipe.architectures.empty() ? std::to_string(cpu_architecture) : recipe.architectures[0];
}

Unit probe(Workspace& workspace, size_t index) {
  const Recipe& recipe = workspace.recipe();
  Unit unit;
  compile_in_its_language(recipe, recipe.sources[index],
                          [&](FileKind language) { unit = probe_as(language, workspace, index); });
  return unit;
}

}  // namespace kp
