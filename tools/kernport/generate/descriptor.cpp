#include "generate/descriptor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "generate/c_text.hpp"
#include "generate/defaults.hpp"
#include "generate/stubs.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

std::string flags_of(const KernelInfo& kernel) {
  const std::string build = kernel.check_build ? " | KP_FUNCTION_CHECK_BUILD" : "";
  if (kernel.host) return "KP_FUNCTION_HOST" + build;
  if (kernel.variable) {
    return fmt::format("KP_FUNCTION_VARIABLE{}{}",
                       kernel.result.is_const ? " | KP_FUNCTION_READ_ONLY" : "",
                       kernel.unlisted ? " | KP_FUNCTION_UNLISTED" : "");
  }
  return fmt::format(
      "KP_FUNCTION_RECORDABLE | KP_FUNCTION_FORWARDS | KP_FUNCTION_PTX_ON_CPU{}{}{}{}{}", build,
      kernel.childless ? " | KP_FUNCTION_CHILDLESS" : "",
      kernel.uses_variables ? " | KP_FUNCTION_USES_VARIABLES" : "",
      kernel.self_contained ? " | KP_FUNCTION_SELF_CONTAINED" : "",
      kernel.required.grid_of_clusters ? " | KP_FUNCTION_GRID_OF_CLUSTERS" : "");
}

class Writer {
 public:
  void add(const KernelInfo& kernel) {
    std::string parameters;
    for (const ParameterInfo& each : kernel.parameters) parameters += parameter(each) + ",";
    ParameterInfo result = kernel.result;
    if (result.type && result.type->kind == KP_TYPE_VOID) result.type = nullptr;
    const std::string own = details(kernel);
    functions_ += fmt::format(
        "{{{}, (const kp_parameter[]){{{}{{0}}}}, {}, {}, {}, {}, {}, {}{}, {}}},\n",
        c_literal(kernel.listed_name.empty() ? kernel.name : kernel.listed_name), parameters,
        kernel.parameters.size(), kernel.max_threads, kernel.static_shared,
        entry(kernel, DeviceKind::cuda), entry(kernel, DeviceKind::cpu), flags_of(kernel),
        own == "0" ? "" : " | KP_FUNCTION_DETAILED | KP_FUNCTION_TELLS_DEFAULTS",
        kernel.host || kernel.variable ? parameter(result) : "{0}");
    details_ += own + ",\n";
    ++count_;
  }

  void add(const LocalStatic& variable, const Unit& unit) {
    const ParameterInfo bytes{
        "", "", share({KP_TYPE_ARRAY, variable.size, false, share({KP_TYPE_UNSIGNED, 1})})};
    functions_ += fmt::format(
        "{{{}, 0, 0, 0, 0, {}, {}, KP_FUNCTION_VARIABLE | KP_FUNCTION_UNLISTED, {}}},\n",
        c_literal(variable_key(unit.index, variable.name)), entry(variable, unit, DeviceKind::cuda),
        entry(variable, unit, DeviceKind::cpu), parameter(bytes));
    details_ += "0,\n";
    ++count_;
  }

  [[nodiscard]] std::string finish(const Strings& architectures, const std::string& toolkit) const {
    std::string further;
    for (const std::string& type : further_types_) further += type + ", ";
    return fmt::format(
        "#include <kernport/kernport_module.h>\n#include <kernport/stub/exit_guard.h>\n{}"
        "static const kp_function functions[] = {{\n{}{{0}}}};\n"
        "static const kp_details* const details[] = {{\n{}0}};\n"
        "static const kp_detailed_module whole = {{{{KP_MODULE_ABI_VERSION, {}, functions, {}, {}, "
        "(const kp_type* const[]){{{}0}}}}, details}};\n"
        "const kp_module* kernport_module(void) {{ return &whole.module; }}\n",
        declarations_, functions_, details_, count_,
        architectures.empty() ? "0" : c_literal(join(architectures, " ")), c_literal(toolkit),
        further);
  }

 private:
  /// The address of the kernel's kp_details, or "0" if it needs none.
  std::string details(const KernelInfo& kernel) {
    const RequiredSizes& sizes = kernel.required;
    if (kernel.defaults.empty() && kernel.aliases.empty() && sizes.block[0] + sizes.cluster[0] == 0)
      return "0";
    std::string aliases;
    for (const std::string& alias : kernel.aliases) aliases += c_literal(alias) + ", ";
    return fmt::format(
        "&(const kp_details){{sizeof(kp_details), {{{}}}, {{{}}}, {}, {}, (const char* "
        "const[]){{{}0}}}}",
        fmt::join(sizes.block, ", "), fmt::join(sizes.cluster, ", "),
        defaults(kernel, DeviceKind::cuda), defaults(kernel, DeviceKind::cpu), aliases);
  }

  /// A kp_default that asks each of the kernel's declarations, or "0".
  std::string defaults(const KernelInfo& kernel, DeviceKind device) {
    Strings calls;
    for (const std::string& symbol : default_symbols(kernel, device)) {
      declarations_ += fmt::format("int32_t {}(uint32_t, void*);\n", symbol);
      calls.push_back(symbol + "(index, value)");
    }
    if (calls.empty()) return "0";
    std::string name = fmt::format("default_{}_{}", name_of(device), kernel.id);
    declarations_ +=
        fmt::format("static int32_t {}(uint32_t index, void* value) {{ return {}({}); }}\n", name,
                    device == DeviceKind::cpu ? "(!value || kernport_start_cpu(0)) && " : "",
                    join(calls, " || "));
    return name;
  }

  std::string parameter(const ParameterInfo& info) {
    return fmt::format("{{{}, {}, {}}}", c_literal(info.name), c_literal(info.spelling),
                       type(info.type.get()));
  }

  /// The address of the type's definition, which is written once.
  std::string type(const TypeInfo* info) {
    if (!info) return "0";
    if (info->definition) further_types_.insert(type(info->definition.get()));
    std::string members;
    for (const MemberInfo& member : info->members) {
      members += fmt::format("{{{}, {}, {}U}},", c_literal(member.name), type(member.type.get()),
                             member.value);
    }
    const std::string fields = fmt::format(
        "{}, {:d}, {}, {}, {}, (const kp_member[]){{{}{{0}}}}, {}, {}", info->kind, info->read_only,
        info->size, type(info->element.get()), c_literal(info->name), members, info->members.size(),
        info->kind == KP_TYPE_POINTER ? info->element->own_alignment() : 0);
    const auto [found, added] = types_.try_emplace(fields, types_.size());
    if (added)
      declarations_ +=
          fmt::format("static const kp_type type_{} = {{{}}};\n", found->second, fields);
    return fmt::format("&type_{}", found->second);
  }

  std::string entry(const KernelInfo& kernel, DeviceKind device) {
    if (const auto& reason = kernel.obstacle(device)) {
      return fmt::format("{{0, {}}}", reason->empty() ? "0" : c_literal(*reason));
    }
    const std::string stub = stub_symbol(kernel, device);
    declarations_ += fmt::format("void {}(void);\n", stub);
    if (!kernel.is_kernel()) return fmt::format("{{{}}}", stub);
    declarations_ += fmt::format("int32_t {}(void**);\n", resolver_symbol(kernel, device));
    return fmt::format("{{{}, 0, {}}}", stub, resolver_symbol(kernel, device));
  }

  /// The variable is found in the module of any kernel of its unit.
  std::string entry(const LocalStatic& variable, const Unit& unit, DeviceKind device) {
    const auto kernel = std::ranges::find_if(unit.kernels, [&](const KernelInfo& each) {
      return each.is_kernel() && !each.obstacle(device);
    });
    const std::string& symbol = variable.symbols[static_cast<size_t>(device)];
    if (symbol.empty() || kernel == unit.kernels.end()) return "{0}";
    if (device == DeviceKind::cuda) declarations_ += "#include <kernport/stub/local_static.h>\n";
    declarations_ += fmt::format(
        "static int32_t locate_{0}_{1}(const kp_launch* launch) {{ return "
        "kernport_locate_{0}_static(launch, {2}, {3}); }}\n",
        name_of(device), count_, resolver_symbol(*kernel, device), c_literal(symbol));
    return fmt::format("{{(void (*)(void))locate_{}_{}}}", name_of(device), count_);
  }

  std::map<std::string, size_t> types_;
  std::set<std::string> further_types_;
  std::string declarations_;
  std::string functions_;
  std::string details_;
  size_t count_ = 0;
};

}  // namespace

std::string descriptor_text(const std::vector<Unit>& units, const Strings& architectures) {
  Writer writer;
  for (const Unit& unit : units) {
    for (const KernelInfo& kernel : unit.kernels) writer.add(kernel);
    for (const LocalStatic& variable : unit.statics) writer.add(variable, unit);
  }
  const bool for_cpu = !stub_symbols(units, DeviceKind::cpu).empty();
  return (for_cpu ? "#include <kernport/stub/cpu_start.h>\n" : "") +
         writer.finish(
             architectures,
             std::ranges::max_element(units, {}, &Unit::toolkit_version)->toolkit_version);
}

Strings stub_symbols(const std::vector<Unit>& units, DeviceKind device) {
  Strings symbols;
  for (const Unit& unit : units) {
    for (const KernelInfo& kernel : unit.kernels) {
      if (!kernel.obstacle(device)) symbols.push_back(stub_symbol(kernel, device));
    }
  }
  return symbols;
}

}  // namespace kp
