#include <algorithm>

#include "image/contents.hpp"
#include "image/narrowing.hpp"
#include "signature/declaration.hpp"
#include "signature/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// What the user has declared: a kernel's parameters, or a variable as the only one.
struct Claim {
  explicit Claim(const std::string& text) {
    const auto function = split_function(std::string(trim(text)));
    variable = !function;
    parameters =
        function ? read_parameters(function->parameters) : std::vector{read_declaration(text)};
    name = function ? function->name : parameters[0].name;
    const auto unread = [](const ParameterInfo& p) {
      return !p.type || p.type->kind == KP_TYPE_VOID;
    };
    if (name.empty() || std::ranges::any_of(parameters, unread)) {
      fail(
          KP_ARGUMENT_ERROR,
          "cannot read the signature \"{}\". Give one such as \"f(const float* x, int n)\", or for "
          "a variable \"float coeffs[4]\".",
          text);
    }
  }

  /// Why it is not that of the entry; empty if it is.
  [[nodiscard]] std::string conflict(const KernelInfo& entry) const {
    const auto& known = variable ? std::vector{entry.result} : entry.parameters;
    if (known.size() != parameters.size())
      return fmt::format("it has {}, not {}", counted(known.size(), "parameter"),
                         parameters.size());
    for (size_t i = 0; i < known.size(); ++i) {
      if (agrees(known[i], parameters[i])) continue;
      return fmt::format("{} is {}, not {}", variable ? "it" : fmt::format("parameter {}", i + 1),
                         known[i].spelling, parameters[i].spelling);
    }
    return "";
  }

  std::string name;
  bool variable;
  std::vector<ParameterInfo> parameters;
};

}  // namespace

std::vector<size_t> ImageContents::declare(const std::string& declaration) {
  const Claim claim(declaration);
  std::vector<size_t> indices;
  Strings conflicts;
  Strings names;
  for (size_t index = 0; index < entries.size(); ++index) {
    KernelInfo& entry = entries[index];
    if (entry.variable != claim.variable) continue;
    names.push_back(entry.name);
    if (without_spaces(entry.name) != without_spaces(claim.name)) continue;
    if (const std::string conflict = claim.conflict(entry); !conflict.empty()) {
      conflicts.push_back(conflict);
      continue;
    }
    claim.variable ? narrow(entry.result, claim.parameters[0])
                   : narrow(entry.parameters, claim.parameters);
    indices.push_back(index);
  }
  if (!indices.empty()) return indices;
  if (!conflicts.empty()) {
    fail(KP_ARGUMENT_ERROR, "the signature \"{}\" does not fit the image: {}", declaration,
         join(conflicts, "; or "));
  }
  fail(KP_NOT_FOUND_ERROR, "the image has no {} named {}. It has {}.",
       claim.variable ? "variable" : "kernel", claim.name,
       names.empty() ? "none" : join(names, ", "));
}

}  // namespace kp
