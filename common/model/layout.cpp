#include "model/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "model/class_vectors.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

using Difference = std::optional<std::string>;

const Member* member_named(const Type& type, const std::string& name) {
  const auto found = std::ranges::find(type.members, name, &Member::name);
  return found == type.members.end() ? nullptr : &*found;
}

Difference compare_fields(const Type& stated, const Type& declared) {
  for (const Member& field : declared.members) {
    const Member* own = member_named(stated, field.name);
    if (!own) return fmt::format("the library's {} has a field {}", declared.name, field.name);
    if (own->value != field.value) {
      return fmt::format("the library has the field {} at byte {}, not {}", field.name, field.value,
                         own->value);
    }
    if (const Difference inner = layout_difference(*own->type, *field.type))
      return fmt::format("in the field {}, {}", field.name, *inner);
  }
  for (const Member& field : stated.members) {
    if (!member_named(declared, field.name))
      return fmt::format("the library's {} has no field {}", declared.name, field.name);
  }
  return {};
}

/// The library's enum may have further enumerators.
Difference compare_enumerators(const Type& stated, const Type& declared) {
  for (const Member& own : stated.members) {
    const Member* theirs = member_named(declared, own.name);
    if (!theirs || std::memcmp(&theirs->value, &own.value, declared.size) != 0) {
      return fmt::format("the library's {} has no {} of {}", declared.name, own.name,
                         static_cast<int64_t>(own.value));
    }
  }
  return {};
}

/// Whether a struct is a vector's elements in their order, as the host's float2 is.
bool is_vector_of(const Type& stated, const Type& element) {
  size_t offset = 0;
  for (const Member& field : stated.members) {
    if (field.value != offset || layout_difference(*field.type, element)) return false;
    offset += element.size;
  }
  return offset == stated.size;
}

}  // namespace

Difference layout_difference(const Type& stated, const Type& declared) {
  if (&stated == &declared) return {};
  const bool is_record = stated.kind == Kind::record;
  if (is_record && declared.kind == Kind::record) {
    if (Difference difference = compare_fields(stated, declared)) return difference;
  }
  if (stated.size != declared.size) {
    return fmt::format("the library's {} takes {}, not {}", declared.name,
                       counted(declared.size, "byte"), stated.size);
  }
  if (stated.kind == Kind::opaque) return {};
  bool same = false;
  switch (declared.kind) {
    case Kind::record: same = is_record; break;
    case Kind::enumeration:
      if (stated.kind == Kind::enumeration) return compare_enumerators(stated, declared);
      same = &stated == declared.element;
      break;
    case Kind::array:
      if (stated.kind == Kind::array) return layout_difference(*stated.element, *declared.element);
      // A host may describe GLM's and Eigen's types by their own fields.
      same = is_record && (is_class_vector(declared) || is_vector_of(stated, *declared.element));
      break;
    case Kind::pointer:
    case Kind::texture:
    case Kind::surface: same = stated.dtype == KP_UINT64; break;
    default: same = declared.is_float8() && is_record && member_named(stated, float8_field);
  }
  if (same) return {};
  return fmt::format("the library has {}, not {}", declared.name, stated.name);
}

}  // namespace kp
