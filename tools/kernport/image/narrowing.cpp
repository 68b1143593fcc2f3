#include "image/narrowing.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace kp {
namespace {

/// Whether it is no more than a name, or void.
bool is_blank(const TypeInfo& type) {
  return type.kind == KP_TYPE_VOID || (type.kind == KP_TYPE_NAMED && type.size == 0);
}

bool is_texture(const TypeInfo& type) {
  return type.kind == KP_TYPE_TEXTURE || type.kind == KP_TYPE_SURFACE;
}

/// Whether `type` may be what `vague` stands for.
bool may_be(const TypeInfo& vague, const TypeInfo& type) {
  if (is_blank(vague)) return true;
  if (vague.size != type.size) return false;
  switch (vague.kind) {
    case any_bytes: return true;
    case any_integer:
      return type.kind == KP_TYPE_BOOL || type.kind == KP_TYPE_SIGNED ||
             type.kind == KP_TYPE_UNSIGNED || type.kind == KP_TYPE_ENUM ||
             type.kind == KP_TYPE_POINTER || is_texture(type);
    // A mangled name has lost the typedefs.
    case KP_TYPE_UNSIGNED: return is_texture(type);
    case KP_TYPE_ARRAY:
      return type.kind == KP_TYPE_COMPLEX && vague.element->kind == KP_TYPE_FLOAT &&
             vague.element->size * 2 == type.size;
    default: return false;
  }
}

enum class Relation : uint8_t { conflicts, tells_no_more, tells_more };

Relation compare(const TypeInfo& known, const TypeInfo& claim) {
  const bool alike = known.kind == claim.kind && known.size == claim.size;
  if (alike && known.element && claim.element && known.kind != KP_TYPE_ENUM) {
    const bool may_differ =
        known.element->kind == KP_TYPE_VOID || claim.element->kind == KP_TYPE_VOID;
    if (known.read_only != claim.read_only && !may_differ) return Relation::conflicts;
    const Relation inner = compare(*known.element, *claim.element);
    // Of two pointers to void, only PTX's does not tell const.
    return inner == Relation::tells_no_more && known.element->kind == KP_TYPE_VOID &&
                   claim.read_only
               ? Relation::tells_more
               : inner;
  }
  if (alike) return Relation::tells_no_more;
  // A void* takes any buffer, where a pointer to a mere name takes only bytes.
  if (is_blank(claim) && !is_blank(known)) return Relation::tells_no_more;
  if (may_be(known, claim)) return Relation::tells_more;
  return may_be(claim, known) ? Relation::tells_no_more : Relation::conflicts;
}

/// Where each claim goes, if each takes the first place that it agrees with.
std::vector<size_t> earliest_places(const std::vector<ParameterInfo>& known,
                                    const std::vector<ParameterInfo>& claims) {
  std::vector<size_t> places;
  for (size_t at = 0; at < known.size() && places.size() < claims.size(); ++at) {
    if (agrees(known[at], claims[places.size()])) places.push_back(at);
  }
  return places;
}

}  // namespace

ParameterInfo size_only(const SharedType& type) {
  const uint64_t bits = 8 * type->size;
  switch (type->kind) {
    case KP_TYPE_POINTER: return {"", "void*", type};
    case KP_TYPE_SIGNED: return {"", fmt::format("int{}_t", bits), type};
    case KP_TYPE_FLOAT: return {"", bits == 16 ? "half" : bits == 32 ? "float" : "double", type};
    case KP_TYPE_ARRAY:
      return {"",
              fmt::format("{}[{}]", size_only(type->element).spelling,
                          type->size / type->element->size),
              type};
    case any_integer:
      return {"", fmt::format("<{}-bit integer{}>", bits, bits == 64 ? " or pointer" : ""), type};
    default: return {"", fmt::format("<{}>", counted(type->size, "byte")), type};
  }
}

bool agrees(const ParameterInfo& known, const ParameterInfo& claim) {
  return !claim.type || compare(*known.type, *claim.type) != Relation::conflicts;
}

void narrow(ParameterInfo& known, const ParameterInfo& claim) {
  if (!agrees(known, claim)) return;
  if (!claim.name.empty()) known.name = claim.name;
  const bool more = claim.type && compare(*known.type, *claim.type) == Relation::tells_more;
  if (more) known.type = claim.type;
  if (more || known.spelling.starts_with('<')) known.spelling = claim.spelling;
  known.is_const = known.is_const || claim.is_const;
}

void narrow(std::vector<ParameterInfo>& known, const std::vector<ParameterInfo>& claims) {
  const auto first = earliest_places(known, claims);
  const auto last =
      earliest_places({known.rbegin(), known.rend()}, {claims.rbegin(), claims.rend()});
  for (size_t i = 0; i < claims.size(); ++i) {
    if (known.size() == claims.size()) {
      narrow(known[i], claims[i]);
    } else if (first.size() == claims.size() && last.size() == claims.size() &&
               first[i] == known.size() - 1 - last[claims.size() - 1 - i]) {
      narrow(known[first[i]], claims[i]);
    }
  }
}

}  // namespace kp
