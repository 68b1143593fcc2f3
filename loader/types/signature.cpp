#include "types/signature.hpp"

#include <span>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

// CUDA allows 32,764 bytes of parameters.
constexpr uint32_t max_parameters = 32764;

std::string spell(const Signature& signature, bool with_names) {
  std::vector<std::string> parts;
  parts.reserve(signature.parameters.size());
  for (const Parameter& parameter : signature.parameters) {
    const bool named = with_names && !parameter.name.empty();
    parts.push_back(parameter.spelling + (named ? " " + parameter.name : ""));
  }
  return fmt::format("{}({})", signature.name, join(parts, ", "));
}

}  // namespace

Signature::Signature(const kp_function& function) : name(function.name ? function.name : "") {
  if (name.empty()) fail(KP_LIBRARY_ERROR, "a kernel has no name");
  if (function.parameter_count > max_parameters ||
      (function.parameter_count > 0 && !function.parameters)) {
    fail(KP_LIBRARY_ERROR, "{} has a broken list of parameters", name);
  }
  const bool callable = function.cuda.stub || function.cpu.stub;
  for (const kp_parameter& given : std::span(function.parameters, function.parameter_count)) {
    const Type* type = given.type ? &import_type(*given.type) : nullptr;
    if (callable && (!type || type->kind == Kind::none)) {
      fail(KP_LIBRARY_ERROR, "parameter {} of {} has no type", parameters.size() + 1, name);
    }
    const char* fallback = type ? type->name.c_str() : "?";
    parameters.push_back({given.name ? given.name : "", given.spelling ? given.spelling : fallback,
                          type, frame_size});
    frame_size += sizeof(uint64_t);
  }
  host = (function.flags & KP_FUNCTION_HOST) != 0;
  result.spelling = function.result.spelling ? function.result.spelling : "void";
  if (function.result.type) result.type = &import_type(*function.result.type);
}

std::string Signature::text() const { return spell(*this, true); }
std::string Signature::text_without_names() const { return spell(*this, false); }

}  // namespace kp
