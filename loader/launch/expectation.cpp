#include "launch/expectation.hpp"

#include "model/format_limits.hpp"
#include "model/layout.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr uint32_t all_flags = KP_EXPECT_CONST | KP_EXPECT_TEXTURE | KP_EXPECT_LAYOUT;

bool is_named(const Type& type, std::string_view name) {
  if (type.cuda_name) return name == type.cuda_name;
  if (type.kind == Kind::complex) return stem(name) == "complex";
  if (type.name.ends_with(']')) return name.ends_with(']');
  return !type.is_number() && !type.is_unknown() && stem(name) == stem(type.name);
}

bool matches(const Type* type, const kp_expected& expected) {
  bool read_only = false;
  for (uint32_t level = 0; level < expected.pointers; ++level, type = type->element) {
    if (!type || type->kind != Kind::pointer) return false;
    read_only = type->read_only;
  }
  if (!type || read_only != ((expected.flags & KP_EXPECT_CONST) != 0)) return false;
  if ((expected.flags & KP_EXPECT_TEXTURE) != 0)
    return type->kind == Kind::texture || type->kind == Kind::surface;
  if (!expected.name) return type->dtype == expected.dtype;
  return is_named(*type, expected.name) &&
         (type->size == expected.size || (type->kind == Kind::named && type->size == 0));
}

/// For a type that matches: how it differs from the layout that the host has stated, if it has.
std::optional<std::string> stated_difference(const Type* type, const kp_expected& expected) {
  for (uint32_t level = 0; level < expected.pointers; ++level) type = type->element;
  if ((expected.flags & KP_EXPECT_LAYOUT) == 0) return {};
  if (type->kind == Kind::named) return "the library does not tell its layout";
  return layout_difference(type_of_dtype(expected.dtype), *type);
}

std::string spell(const kp_expected& expected) {
  std::string text = (expected.flags & KP_EXPECT_CONST) != 0 ? "const " : "";
  if ((expected.flags & KP_EXPECT_TEXTURE) != 0) {
    text += "texture";
  } else if (expected.name) {
    text += fmt::format("{} ({})", expected.name, counted(expected.size, "byte"));
  } else {
    text += expected.dtype == KP_BYTES ? "void" : type_of_dtype(expected.dtype).name;
  }
  return text.append(expected.pointers, '*');
}

std::string mismatch(const Signature& signature, std::span<const kp_expected> parameters) {
  if (signature.host) return "it is a host function";
  if (signature.parameters.size() != parameters.size())
    return "it has " + counted(signature.parameters.size(), "parameter");
  for (size_t index = 0; index < parameters.size(); ++index) {
    const Type* type = signature.parameters[index].type;
    if (matches(type, parameters[index])) {
      if (const auto difference = stated_difference(type, parameters[index]))
        return fmt::format("parameter {} has another layout: {}", index + 1, *difference);
      continue;
    }
    if (!type || type->is_unknown())
      return fmt::format("the library does not tell the type of parameter {}", index + 1);
    const Type* inner = type->kind == Kind::pointer ? type->element : type;
    return fmt::format(
        "parameter {} is {}{}", index + 1, type->name,
        parameters[index].name ? fmt::format(" ({})", counted(inner->size, "byte")) : "");
  }
  return "";
}

}  // namespace

Kernel& expected_kernel(Kernels kernels, std::span<const kp_expected> parameters) {
  std::vector<std::string> wanted;
  for (const kp_expected& each : parameters) {
    if ((each.flags & ~all_flags) != 0 || each.pointers > limits::nesting)
      fail(KP_ARGUMENT_ERROR, "expected parameter {} makes no sense", wanted.size() + 1);
    wanted.push_back(spell(each));
  }
  std::vector<Kernel*> fitting;
  std::vector<std::string> reasons;
  for (Kernel* kernel : kernels) {
    const std::string reason = mismatch(kernel->signature(), parameters);
    if (reason.empty()) fitting.push_back(kernel);
    reasons.push_back(fmt::format("{}: {}", kernel->signature().text(),
                                  reason.empty() ? "it fits, and so does another" : reason));
  }
  if (fitting.size() == 1) return *fitting[0];
  fail(KP_ARGUMENT_ERROR, "expected void({}), and found {}", join(wanted, ", "),
       join(reasons, "; and "));
}

}  // namespace kp
