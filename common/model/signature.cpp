#include "model/signature.hpp"

#include <algorithm>
#include <cstring>

#include "model/format_limits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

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
  const std::string_view head = signature.template_head();
  return fmt::format("{}{}{}({})", head, head.empty() ? "" : " ", signature.name,
                     join(parts, ", "));
}

/// False if a part has no packed form, or there are too many for packing to pay.
bool add_slots(const Type& type, Slot slot, std::vector<Slot>& slots) {
  constexpr size_t most = 256;
  const auto add_part = [&](const Type& part, size_t offset) {
    return add_slots(
        part, {nullptr, 0, slot.offset + static_cast<uint32_t>(offset), slot.parameter}, slots);
  };
  if (type.kind == Kind::record) {
    return std::ranges::all_of(type.members, [&](auto& m) { return add_part(*m.type, m.value); });
  }
  if (type.kind == Kind::array) {
    size_t done = 0;
    while (done < type.size && add_part(*type.element, done)) done += type.element->size;
    return done == type.size;
  }
  slots.push_back({&type, packed_tag(type), slot.offset, slot.parameter});
  return slots.back().tag != KP_VALUE_OTHER && slots.size() <= most;
}

}  // namespace

bool is_launch_option(std::string_view name) {
  constexpr std::array<std::string_view, 7> options{"grid",   "block",       "threads", "shared",
                                                    "stream", "cooperative", "cluster"};
  return std::ranges::count(options, name) > 0;
}

uint32_t packed_tag(const Type& type) {
  switch (type.kind) {
    case Kind::boolean: return KP_VALUE_BOOL;
    case Kind::pointer: return KP_VALUE_BUFFER;
    case Kind::real:
    case Kind::bfloat: return KP_VALUE_REAL;
    case Kind::signed_integer: return KP_VALUE_INTEGER;
    case Kind::unsigned_integer:
      return type.dtype == KP_UINT64 ? KP_VALUE_UNSIGNED : KP_VALUE_INTEGER;
    case Kind::integer: return type.size == sizeof(void*) ? KP_VALUE_BUFFER : KP_VALUE_INTEGER;
    case Kind::unknown: return type.size == sizeof(void*) ? KP_VALUE_BUFFER : KP_VALUE_OTHER;
    default: return KP_VALUE_OTHER;
  }
}

void Signature::add(Parameter parameter, bool callable) {
  limits::require_parameters(parameters.size() + 1);
  const Type* type = parameter.type;
  if (callable && (!type || type->kind == Kind::none || type->kind == Kind::named ||
                   type->size > limits::parameter_bytes)) {
    fail(KP_LIBRARY_ERROR, "parameter {} has no type that can be passed", parameters.size() + 1);
  }
  parameter.by_address = type && goes_by_address(*type);
  has_addressed = has_addressed || parameter.by_address;
  parameter.offset = frame_size;
  // A word, which for a value that goes by address is followed by the value.
  frame_size += sizeof(uint64_t) + (parameter.by_address ? (type->size + 7) / 8 * 8 : 0);
  const auto offset = static_cast<uint32_t>(parameter.value_offset());
  parameter.is_packed =
      type &&
      add_slots(*type, {nullptr, 0, offset, static_cast<uint32_t>(parameters.size())}, slots);
  is_packed = is_packed && parameter.is_packed;
  const auto namesake = std::ranges::find(parameters, parameter.name, &Parameter::name);
  if (namesake != parameters.end()) namesake->goes_by_name = false;
  parameter.goes_by_name =
      namesake == parameters.end() && !parameter.name.empty() && !is_launch_option(parameter.name);
  parameters.push_back(std::move(parameter));
}

void Signature::lay_out(std::byte* frame) const {
  for (const Parameter& parameter : parameters) {
    if (!parameter.by_address) continue;
    std::byte* value = frame + parameter.value_offset();
    std::memcpy(frame + parameter.offset, static_cast<void*>(&value), sizeof value);
    std::memset(value, 0, parameter.type->size);
  }
}

bool Signature::has_types() const { return std::ranges::all_of(parameters, &Parameter::type); }

bool Signature::has_types_of(const Signature& other) const {
  return host == other.host && result.type == other.result.type &&
         std::ranges::equal(parameters, other.parameters, {}, &Parameter::type, &Parameter::type);
}

bool Signature::is_called_like(const Signature& other) const {
  return has_types_of(other) &&
         std::ranges::equal(parameters, other.parameters, {}, &Parameter::name, &Parameter::name);
}

std::string Signature::text() const { return spell(*this, true); }
std::string Signature::text_without_names() const { return spell(*this, false); }

}  // namespace kp
