#include "generate/defaults.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generate/stubs.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

bool has_default(const KernelInfo& kernel, size_t declaration, DeviceKind device) {
  return !kernel.obstacle(device) &&
         !kernel.defaults[declaration].dropped[static_cast<size_t>(device)];
}

/// Each claims to be a file of its own, so an error tells whose it is.
std::string default_file(const KernelInfo& kernel, size_t declaration) {
  return fmt::format("kernport-stub-{}-default-{}", kernel.id, declaration);
}

/// The words have been through the preprocessor already, and a later macro must not change them.
std::string undefine(const std::set<std::string>& words) {
  static const Strings operators =
      split("and and_eq bitand bitor compl not not_eq or or_eq xor xor_eq defined", " ");
  std::string text;
  for (const std::string& word : words) {
    if (!word.starts_with('_') && std::ranges::count(operators, word) == 0)
      text += "#undef " + word + "\n";
  }
  return text;
}

std::string default_definition(const KernelInfo& kernel, size_t declaration, DeviceKind device) {
  const DefaultArguments& found = kernel.defaults[declaration];
  std::string cases;
  for (size_t index = 0; index < found.values.size(); ++index) {
    if (found.values[index].empty()) continue;
    cases += fmt::format(
        "if (kernport_0 == {0}) return !kernport_1 || kernport_default<{0}, "
        "kernport_own>::give(kernport_1, {1});\n",
        index, found.values[index]);
  }
  const std::string own = fmt::format("kernport_defaults_{}_{}", kernel.id, declaration);
  const size_t arguments = kernel.name.find('<');
  const bool more = arguments != std::string::npos && kernel.name != found.name + "<>";
  return fmt::format(
      "{0}#line 1 \"{1}\"\n{2}template <class kernport_function{3}{4}>\n"
      "static int32_t {5}(uint32_t kernport_0, void* kernport_1) {{\n"
      "using kernport_own = void (*)({6});\n"
      "if (!kernport_same_parameters<kernport_function, kernport_own>::value) return 0;\n"
      "{7}return 0;\n}}{8}\n"
      "extern \"C\" int32_t {9}(uint32_t kernport_0, void* kernport_1) {{\n"
      "try {{ return ::{10}{5}<{11}{12}(kernport_0, kernport_1); }} catch (...) {{ return 0; "
      "}}\n}}\n",
      undefine(found.words), default_file(kernel, declaration),
      found.scopes.empty() ? "" : join(found.scopes, " { ") + " { ",
      found.template_parameters.empty() ? "" : ", ", found.template_parameters, own,
      join(found.parameters, ", "), cases, std::string(found.scopes.size(), '}'),
      default_symbol(kernel, declaration, device), found.name.substr(0, found.name.rfind(':') + 1),
      stub_function_type(kernel), more ? ", " + kernel.name.substr(arguments + 1) : ">");
}

}  // namespace

std::string default_symbol(const KernelInfo& kernel, size_t declaration, DeviceKind device) {
  return fmt::format("kernport_default_{}_{}_{}", name_of(device), kernel.id, declaration);
}

Strings default_symbols(const KernelInfo& kernel, DeviceKind device) {
  Strings symbols;
  for (size_t index = 0; index < kernel.defaults.size(); ++index) {
    if (has_default(kernel, index, device))
      symbols.push_back(default_symbol(kernel, index, device));
  }
  return symbols;
}

std::string default_definitions(const Unit& unit, DeviceKind device) {
  std::string text;
  for (const KernelInfo& kernel : unit.kernels) {
    for (size_t index = 0; index < kernel.defaults.size(); ++index) {
      if (has_default(kernel, index, device)) text += default_definition(kernel, index, device);
    }
  }
  return text;
}

bool drop_defaults_at(Unit& unit, DeviceKind device, const Place& place) {
  for (KernelInfo& kernel : unit.kernels) {
    for (size_t index = 0; index < kernel.defaults.size(); ++index) {
      if (place.file == default_file(kernel, index))
        return kernel.defaults[index].dropped[static_cast<size_t>(device)] = true;
    }
  }
  return false;
}

}  // namespace kp
