#include "generate/direct_stubs.hpp"

#include <fmt/format.h>

#include <map>

#include "generate/c_text.hpp"
#include "generate/stubs.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// A type by its dtype's name, which typedefs and the compilers' spellings do not change.
std::string type_identifier(const TypeInfo* type) {
  if (!type) return "unknown";
  const uint64_t bits = 8 * type->size;
  switch (type->kind) {
    case KP_TYPE_VOID: return "void";
    case KP_TYPE_BOOL: return "bool";
    case KP_TYPE_SIGNED: return fmt::format("int{}", bits);
    case KP_TYPE_UNSIGNED: return fmt::format("uint{}", bits);
    case KP_TYPE_FLOAT: return fmt::format("float{}", bits);
    case KP_TYPE_BFLOAT: return fmt::format("bfloat{}", bits);
    case KP_TYPE_COMPLEX: return fmt::format("complex{}", bits);
    case KP_TYPE_STREAM: return "stream";
    case KP_TYPE_TEXTURE: return "texture";
    case KP_TYPE_SURFACE: return "surface";
    case KP_TYPE_POINTER:
      return (type->read_only ? "const_" : "") + type_identifier(type->element.get()) + "_ptr";
    default: break;
  }
  if (!type->name.empty()) return identifier_of(type->name);
  if (type->kind != KP_TYPE_ARRAY) return "unnamed";
  return fmt::format("{}_{}", type_identifier(type->element.get()),
                     type->size / type->element->size);
}

std::string long_identifier(const KernelInfo& function) {
  std::string text = identifier_of(function.name);
  for (const ParameterInfo& each : function.parameters)
    text += "__" + type_identifier(each.type.get());
  return function.parameters.empty() ? text + "__void" : text;
}

/// A C type that is passed as the parameter's is.
std::string direct_type(const TypeInfo& type) {
  if (reaches_stub_by_address(type)) return "void*";
  switch (type.kind) {
    case KP_TYPE_BOOL: return "_Bool";
    case KP_TYPE_SIGNED: return fmt::format("int{}_t", 8 * type.size);
    case KP_TYPE_FLOAT: return type.size == sizeof(float) ? "float" : "double";
    case KP_TYPE_ENUM: return direct_type(*type.element);
    case KP_TYPE_POINTER:
    case KP_TYPE_STREAM: return "void*";
    default: return fmt::format("uint{}_t", 8 * type.size);
  }
}

/// The parts of a direct stub that come from the function's parameters.
struct DirectParameters {
  explicit DirectParameters(const KernelInfo& function) {
    for (const ParameterInfo& each : function.parameters) {
      const std::string name = fmt::format("p{}", declarations.size());
      const bool by_address = reaches_stub_by_address(*each.type);
      declarations.push_back(direct_type(*each.type) + " " + name);
      values += ", " + name;
      addresses += (by_address ? "" : "&") + name + ", ";
      if (by_address) checks += fmt::format("KERNPORT_REQUIRE({}); ", name);
    }
  }

  Strings declarations;
  std::string values;
  std::string addresses;
  std::string checks;
};

std::string kernel_definition(const KernelInfo& kernel, const std::string& symbol) {
  const DirectParameters own(kernel);
  return fmt::format(
      "int32_t {0}(const uint32_t*, void*, void**);\n"
      "int32_t {1}({2}) {{ {3}void* arguments[] = {{{4}0}}; "
      "return {0}(KERNPORT_SIZES, stream, arguments); }}\n",
      launcher_symbol(kernel), symbol, join(Strings{launch_parameters} + own.declarations, ", "),
      own.checks, own.addresses);
}

std::string host_definition(const KernelInfo& function, const std::string& symbol) {
  const DirectParameters own(function);
  const bool gives = has_result(function);
  const Strings all = (gives ? Strings{"void* result"} : Strings()) + own.declarations;
  return fmt::format(
      "int32_t {}({}) {{ {}{}kernport_host_call call = kernport_begin_call({}, {}); "
      "int32_t (*stub)({}) = (void*){}; return kernport_end_call(&call, stub(&call.launch{})); "
      "}}\n",
      symbol, all.empty() ? "void" : join(all, ", "), own.checks,
      gives ? "KERNPORT_REQUIRE(result); " : "", c_literal(function.name), gives ? "result" : "0",
      join(Strings{"const kp_launch*"} + own.declarations, ", "),
      stub_symbol(function, DeviceKind::cuda), own.values);
}

}  // namespace

std::vector<Strings> function_identifiers(const std::vector<const KernelInfo*>& functions) {
  std::vector<Strings> all;
  std::map<std::string, size_t> uses;
  for (const KernelInfo* function : functions) {
    all.push_back({identifier_of(function->name), long_identifier(*function)});
    for (const std::string& identifier : all.back()) ++uses[identifier];
  }
  for (Strings& own : all) std::erase_if(own, [&](auto& each) { return uses[each] > 1; });
  return all;
}

std::string direct_symbol(const KernelInfo& function, const std::string& identifier) {
  return (function.host ? "kernport_call_" : "kernport_launch_") + identifier;
}

bool has_result(const KernelInfo& function) {
  const TypeInfo* type = function.result.type.get();
  return function.host && type && type->kind != KP_TYPE_VOID;
}

DirectStubs direct_stubs(const std::vector<Unit>& units) {
  std::vector<const KernelInfo*> functions;
  for (const Unit& unit : units) {
    for (const KernelInfo& each : unit.kernels) {
      if (!each.variable) functions.push_back(&each);
    }
  }
  const std::vector<Strings> identifiers = function_identifiers(functions);
  DirectStubs stubs{"#include <kernport/stub/direct.h>\n"};
  for (size_t index = 0; index < functions.size(); ++index) {
    const KernelInfo& function = *functions[index];
    if (function.obstacle(DeviceKind::cuda) || identifiers[index].empty()) continue;
    const std::string first = direct_symbol(function, identifiers[index][0]);
    stubs.text += (function.host ? host_definition : kernel_definition)(function, first);
    for (const std::string& identifier : identifiers[index]) {
      const std::string& symbol = stubs.symbols.emplace_back(direct_symbol(function, identifier));
      if (symbol == first) continue;
      stubs.text +=
          fmt::format("__typeof__({0}) {1} __attribute__((alias(\"{0}\")));\n", first, symbol);
    }
  }
  return stubs;
}

}  // namespace kp
