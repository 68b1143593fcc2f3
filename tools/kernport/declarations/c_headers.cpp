#include <fmt/format.h>

#include "declarations/c_types.hpp"
#include "declarations/declarations.hpp"
#include "generate/c_text.hpp"
#include "generate/direct_stubs.hpp"
#include "generate/stubs.hpp"
#include "model/cache/digest.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr std::string_view c_prelude = R"(#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// To use a definition of your own for the type T, define KERNPORT_HAS_T before this header. The
// assertions then hold yours to the library's layout.
#define KERNPORT_SIZE_OF(Type, field) sizeof(((Type*)0)->field)
#define KERNPORT_IS_REAL(Type, field) \
  (__builtin_classify_type(((Type*)0)->field) == __builtin_classify_type(0.0))

)";

/// A parameter's type, less its pointers.
struct Pointee {
  explicit Pointee(const TypeInfo& parameter) : type(&parameter) {
    for (; type->kind == KP_TYPE_POINTER; type = type->element.get(), ++pointers)
      is_const = type->read_only;
  }

  [[nodiscard]] bool is_texture() const {
    return type->kind == KP_TYPE_TEXTURE || type->kind == KP_TYPE_SURFACE;
  }

  const TypeInfo* type;
  size_t pointers = 0;
  bool is_const = false;
};

/// Whether kp_kernel_expect can be told all of a function's types.
bool has_typed_handle(const DescribedFunction& function) {
  return !function.host && std::ranges::none_of(function.parameters, [](const ParameterInfo& each) {
    const uint32_t kind = Pointee(*each.type).type->kind;
    return kind == KP_TYPE_NAMED || kind == KP_TYPE_STREAM || kind == any_integer ||
           kind == any_bytes;
  });
}

/// The name by which kp_kernel_expect knows a type; empty for a plain number.
std::string expected_name(const TypeInfo& type) {
  if (type.kind == KP_TYPE_COMPLEX) return "complex";
  if (type.is_simple()) return "";
  return type.name.empty() ? "[]" : type.name;
}

std::string direct_parameters(const DescribedFunction& function, const CTypes& types) {
  NameScope names = types.globals();
  Strings parts;
  if (!function.host) {
    parts.emplace_back(launch_parameters);
    for (const std::string& word : split(launch_parameters, " ,*")) names.claim(word);
  }
  // C's strings are of plain char, which a library describes as int8.
  const auto declare = [&](const TypeInfo& type, const std::string& name) {
    const std::string text = types.declare(type, name);
    return function.host && is_text(type) ? "const char" + text.substr(text.find('*')) : text;
  };
  if (has_result(function))
    parts.push_back(declare(*function.result.type, "*" + names.claim("result")));
  for (size_t index = 0; index < function.parameters.size(); ++index) {
    const TypeInfo& type = *function.parameters[index].type;
    const std::string name = names.claim(parameter_name(function, index));
    parts.push_back(reaches_stub_by_address(type) ? types.declare(type, "*" + name, true)
                                                  : declare(type, name));
  }
  return parts.empty() ? "void" : join(parts, ", ");
}

std::string direct_declarations(const DescribedLibrary& library, const CTypes& types) {
  std::string text =
      "// The direct stubs need a GPU and no loader. They check nothing, and return a "
      "cudaError_t.\n"
      "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  for (const DescribedFunction& function : library.functions) {
    text += fmt::format("// {}{}\n", comment_text(function.signature),
                        function.direct_symbols.empty() ? " has no direct stub." : "");
    for (const std::string& symbol : function.direct_symbols)
      text += fmt::format("int32_t {}(\n    {});\n", symbol, direct_parameters(function, types));
    text += '\n';
  }
  return text + "#ifdef __cplusplus\n}\n#endif\n\n";
}

/// For each kernel, a C function that gives its typed handle.
std::string c_finders(const DescribedLibrary& library) {
  std::map<const TypeInfo*, std::string> layouts;
  std::string text;
  const auto layout = [&](const Pointee& pointee) -> std::string {
    if (pointee.type->kind == KP_TYPE_VOID || pointee.is_texture()) return "NULL";
    const auto [found, added] = layouts.try_emplace(
        pointee.type, fmt::format("{}_layout_{}", library.identifier, layouts.size()));
    if (added) {
      text += fmt::format("__extension__ static const char {}[] = {};\n", found->second,
                          c_literal(library.layouts.at(pointee.type)));
    }
    return found->second;
  };
  for (const DescribedFunction& function : library.functions) {
    if (!has_typed_handle(function) || function.identifiers.empty()) continue;
    std::string rows;
    for (const ParameterInfo& each : function.parameters) {
      const Pointee pointee(*each.type);
      const std::string name = expected_name(*pointee.type);
      rows +=
          fmt::format("      {{{}, {}, {}, {}, {}{}}},\n", name.empty() ? "NULL" : c_literal(name),
                      layout(pointee), pointee.type->size, pointee.pointers,
                      pointee.is_const ? "KP_EXPECT_CONST" : "0",
                      pointee.is_texture() ? " | KP_EXPECT_TEXTURE" : "");
    }
    text += fmt::format(
        "static inline kp_status {}_find_{}(kp_library library, kp_kernel* typed) {{\n"
        "  static const kp_declared parameters[] = {{\n{}      {{NULL, NULL, 0, 0, 0}}}};\n"
        "  kp_expected room[{}];\n"
        "  return kp_find_declared(library, {}, parameters, room, {}, typed);\n}}\n\n",
        library.identifier, function.identifiers[0], rows, function.parameters.size() + 1,
        c_literal(function.name), function.parameters.size());
  }
  return "// Each of these finds a kernel through the loader, in any library that has it with "
         "these types\n"
         "// and layouts. The caller releases it.\n"
         "#if __has_include(<kernport/declared.h>)\n#include <kernport/declared.h>\n\n" +
         text + "#endif\n";
}

std::string cpp_function_type(const DescribedFunction& function, const CTypes& types) {
  Strings parts;
  for (const ParameterInfo& each : function.parameters) {
    const Pointee pointee(*each.type);
    parts.push_back(pointee.is_texture()
                        ? fmt::format("{}::kernport::Texture{}", pointee.is_const ? "const " : "",
                                      std::string(pointee.pointers, '*'))
                        : types.declare(*each.type, ""));
  }
  return fmt::format("void({})", join(parts, ", "));
}

/// The layouts that typed handles check, and a constant for each function.
std::string cpp_handles(const DescribedLibrary& library, const CTypes& types) {
  std::string text =
      "// The rest calls through the loader, and needs Kernport's headers and C++20.\n"
      "#if __cplusplus >= 202002L && __has_include(<kernport/cpp/declared.hpp>)\n"
      "#include <kernport/cpp/declared.hpp>\n#include <kernport/kernport.hpp>\n\n";
  for (const TypeInfo* type : types.complete()) {
    if (type->kind == any_bytes) continue;
    text += fmt::format(
        "#ifndef KERNPORT_DECLARES_{0}\n#define KERNPORT_DECLARES_{0}\ntemplate <>\n"
        "struct kernport::detail::Layout<{1}> {{\n  static constexpr const char* name = {2};\n"
        "  static constexpr const char* json = {3};\n}};\n#endif\n\n",
        types[*type].flat, types[*type].reference, c_literal(expected_name(*type)),
        c_literal(library.layouts.at(type)));
  }
  text += fmt::format("namespace {}_kernels {{\n\n", library.identifier);
  NameScope names = c_scope();
  names.claim("requirements");
  Strings constants;
  for (const DescribedFunction& function : library.functions) {
    if (function.identifiers.empty()) continue;
    constants.push_back(names.claim(function.identifiers[0]));
    const bool typed = has_typed_handle(function);
    const bool is_overload = function.identifiers[0] != identifier_of(function.name);
    text += fmt::format("/// {}\ninline constexpr ::kernport::Declared<{}> {}{{{}}};\n",
                        comment_text(function.signature),
                        typed ? cpp_function_type(function, types) : "", constants.back(),
                        c_literal(is_overload && !typed ? function.overload_name : function.name));
  }
  return text + fmt::format(
                    "\n/// All of them, for a PluginDirectory.\n"
                    "inline std::vector<::kernport::Requirement> requirements() {{\n  return "
                    "{{{}}};\n}}\n\n"
                    "}}  // namespace {}_kernels\n#endif\n",
                    join(constants, ", "), library.identifier);
}

std::string whole_header(const DescribedLibrary& library, bool cpp) {
  const CTypes types(library, cpp);
  const std::string body = std::string(c_prelude) + types.text() +
                           direct_declarations(library, types) +
                           (cpp ? cpp_handles(library, types) : c_finders(library));
  return fmt::format("// {0}\n#ifndef {1}\n#define {1}\n\n{2}\n#endif\n",
                     library.banner(cpp ? "cpp" : "c"),
                     "KERNPORT_STUBS_" + replace_all(digest(body), "-", "_"), body);
}

}  // namespace

std::string c_header(const DescribedLibrary& library) { return whole_header(library, false); }
std::string cpp_header(const DescribedLibrary& library) { return whole_header(library, true); }

}  // namespace kp
