#include "types/signature.hpp"

#include <algorithm>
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
    std::string text = parameter.spelling;
    const size_t group = text.find(")[");  // as in float (*rows)[4]
    if (named)
      text.insert(std::min(group, text.size()),
                  (group == std::string::npos ? " " : "") + parameter.name);
    parts.push_back(text);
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
    const char* fallback = type ? type->name.c_str() : "?";
    add({given.name ? given.name : "", given.spelling ? given.spelling : fallback, type}, callable);
  }
  host = (function.flags & KP_FUNCTION_HOST) != 0;
  self_contained = (function.flags & KP_FUNCTION_SELF_CONTAINED) != 0;
  recordable = (function.flags & KP_FUNCTION_RECORDABLE) != 0;
  result.spelling = function.result.spelling ? function.result.spelling : "void";
  if (function.result.type) result.type = &import_type(*function.result.type);
}

void Signature::add(Parameter parameter, bool callable) {
  const Type* type = parameter.type;
  if (callable && (!type || type->kind == Kind::none || type->kind == Kind::named ||
                   type->size > max_parameters)) {
    fail(KP_LIBRARY_ERROR, "parameter {} of {} has no type", parameters.size() + 1, name);
  }
  parameter.by_address = type && goes_by_address(*type);
  parameter.offset = frame_size;
  // A word, which for a value that goes by address is followed by the value.
  frame_size += sizeof(uint64_t) + (parameter.by_address ? (type->size + 7) / 8 * 8 : 0);
  parameters.push_back(std::move(parameter));
}

bool Signature::has_types() const { return std::ranges::all_of(parameters, &Parameter::type); }

std::string Signature::text() const { return spell(*this, true); }
std::string Signature::text_without_names() const { return spell(*this, false); }

}  // namespace kp
