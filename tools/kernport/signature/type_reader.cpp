#include "signature/type_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "signature/class_vectors.hpp"
#include "signature/names.hpp"
#include "signature/toolkit_types.hpp"

namespace kp {
namespace {

bool is_class(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool is_alias(int tag) {
  return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
         tag == DW_TAG_typedef;
}

/// 0 for an extent that is not given.
std::vector<uint64_t> extents_of(Dwarf_Die array) {
  std::vector<uint64_t> extents;
  for (const Dwarf_Die& range : children(array)) {
    extents.push_back(has(range, DW_AT_upper_bound) ? number_of(range, DW_AT_upper_bound) + 1
                                                    : number_of(range, DW_AT_count));
  }
  return extents;
}

SharedType read_number(Dwarf_Die die) {
  TypeInfo type{KP_TYPE_OPAQUE, number_of(die, DW_AT_byte_size)};
  switch (type.size <= sizeof(uint64_t) ? number_of(die, DW_AT_encoding) : 0) {
    case DW_ATE_boolean: type.kind = KP_TYPE_BOOL; break;
    case DW_ATE_signed:
    case DW_ATE_signed_char: type.kind = KP_TYPE_SIGNED; break;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: type.kind = KP_TYPE_UNSIGNED; break;
    case DW_ATE_float: type.kind = KP_TYPE_FLOAT; break;
    default: type.name = text_of(die, DW_AT_name);
  }
  type.is_char = text_of(die, DW_AT_name) == "char";
  return share(type);
}

/// DWARF states an alignment only where the source does. A packed struct shows by its offsets.
uint64_t alignment_of(Dwarf_Die die, const TypeInfo& type) {
  uint64_t alignment = 1;
  for (const MemberInfo& member : type.members) {
    const uint64_t own = std::max<uint64_t>(1, member.type->own_alignment());
    if ((member.value | type.size) % own != 0)
      return std::max<uint64_t>(1, number_of(die, DW_AT_alignment));
    alignment = std::max(alignment, own);
  }
  return std::max(alignment, number_of(die, DW_AT_alignment));
}

/// Device code has an expression where host code has a number.
uint64_t offset_of(Dwarf_Die member) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &operations,
                    &count);
  return count == 1 ? operations->number : 0;
}

}  // namespace

void TypeReader::index(Dwarf_Die scope, const std::string& prefix) {
  const auto level = walk_.enter();
  for (Dwarf_Die die : children(scope)) {
    const int tag = tag_of(die);
    const std::string name = text_of(die, DW_AT_name);
    if (tag == DW_TAG_namespace)
      index(die, name.empty() || has(die, DW_AT_export_symbols) ? prefix : prefix + name + "::");
    if (name.empty() || !(is_class(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef))
      continue;
    names_[dwarf_dieoffset(&die)] = prefix + name;
    if (is_class(tag)) index(die, prefix + name + "::");
    // `typedef struct { ... } Name;`
    if (Die target = tag == DW_TAG_typedef ? type_of(die) : Die();
        target && !has(*target, DW_AT_name) && !name.starts_with("_Z")) {
      names_.try_emplace(dwarf_dieoffset(&*target), prefix + name);
    }
  }
}

std::string TypeReader::name_of(Dwarf_Die die) const {
  const auto found = names_.find(dwarf_dieoffset(&die));
  const std::string name = found == names_.end() ? text_of(die, DW_AT_name) : found->second;
  // Device code has mangled names for enums.
  return tag_of(die) == DW_TAG_typedef ? name : demangle(name);
}

/// `declarator` is what stands where the name would, such as "*".
std::string TypeReader::spell(Die die, const std::string& declarator) const {
  if (!die) return "void" + declarator;
  const auto level = walk_.enter();
  const Die inner = type_of(*die);
  const std::string grouped = declarator.starts_with('*') ? " (" + declarator + ")" : declarator;
  const auto qualified = [&](const std::string& word) {
    if (tag_of(inner) == DW_TAG_pointer_type) return spell(inner, " " + word + declarator);
    const std::string text = spell(inner, declarator);
    return text.starts_with(word + " ") ? text : word + " " + text;
  };
  switch (tag_of(die)) {
    case DW_TAG_pointer_type: return spell(inner, "*" + declarator);
    case DW_TAG_reference_type: return spell(inner, "&" + declarator);
    case DW_TAG_const_type: return qualified("const");
    case DW_TAG_volatile_type: return qualified("volatile");
    case DW_TAG_restrict_type: return spell(inner, declarator);
    case DW_TAG_subroutine_type: return spell(inner, grouped + "(...)");
    case DW_TAG_array_type: {
      std::string text = grouped;
      for (const uint64_t extent : extents_of(*die))
        text += extent > 0 ? fmt::format("[{}]", extent) : "[]";
      return spell(inner, text);
    }
    default: {
      // nvcc's host code has typedefs that are named by mangling.
      const std::string name = name_of(*die);
      return tag_of(die) == DW_TAG_typedef && name.starts_with("_Z") ? spell(inner, declarator)
                                                                     : name + declarator;
    }
  }
}

ParameterInfo TypeReader::read(Dwarf_Die typed) {
  const Die type = type_of(typed);
  ParameterInfo info{text_of(typed, DW_AT_name), spell(type, "")};
  info.type = read_type(type, info.is_const, false);
  return info;
}

SharedType TypeReader::read_type(Die die, bool& is_const, bool in_struct) {
  const auto level = walk_.enter();
  SharedType known;
  for (; die && is_alias(tag_of(die)); die = type_of(*die)) {
    walk_.step();
    is_const = is_const || tag_of(die) == DW_TAG_const_type;
    const std::string alias = text_of(*die, DW_AT_name);
    if (alias.starts_with("cu") && !known) known = toolkit_type(alias);
  }
  if (known) return known;
  if (!die || tag_of(die) == DW_TAG_unspecified_type) return share({});
  switch (tag_of(die)) {
    case DW_TAG_base_type: return read_number(*die);
    case DW_TAG_pointer_type: return read_pointer(*die, in_struct);
    case DW_TAG_array_type: return read_array(*die, is_const, in_struct);
    case DW_TAG_enumeration_type: return read_enum(*die, name_of(*die));
    default: return is_class(tag_of(die)) ? read_struct(*die, name_of(*die)) : nullptr;
  }
}

SharedType TypeReader::read_pointer(Dwarf_Die die, bool in_struct) {
  TypeInfo pointer{KP_TYPE_POINTER, sizeof(void*)};
  pointer.element = read_type(type_of(die), pointer.read_only, in_struct);
  if (!pointer.element) return nullptr;
  if (pointer.element->name == "CUstream_st") return share({KP_TYPE_STREAM, sizeof(void*)});
  // A struct may point to itself, so its fields point to others by name.
  const TypeInfo& target = *pointer.element;
  if (in_struct && (target.kind == KP_TYPE_STRUCT || target.kind == KP_TYPE_OPAQUE)) {
    TypeInfo named{KP_TYPE_NAMED, target.size};
    named.name = target.name;
    named.definition = pointer.element;
    pointer.element = share(named);
  }
  return share(pointer);
}

SharedType TypeReader::read_array(Dwarf_Die die, bool& is_const, bool in_struct) {
  SharedType type = read_type(type_of(die), is_const, in_struct);
  const auto extents = extents_of(die);
  for (auto extent = extents.rbegin(); type && extent != extents.rend(); ++extent) {
    if (*extent == 0 || type->size == 0 || type->kind == KP_TYPE_NAMED) return nullptr;
    type = share({KP_TYPE_ARRAY, *extent * type->size, false, type});
  }
  return type;
}

SharedType TypeReader::read_enum(Dwarf_Die die, const std::string& name) {
  bool ignored = false;
  TypeInfo type{KP_TYPE_ENUM, number_of(die, DW_AT_byte_size), false,
                read_type(type_of(die), ignored, false), name};
  for (const Dwarf_Die& item : children(die)) {
    const std::string own = demangle(text_of(item, DW_AT_name));
    type.members.push_back(
        {own.substr(own.rfind(':') + 1), nullptr, number_of(item, DW_AT_const_value)});
  }
  if (type.element && type.element->kind != KP_TYPE_VOID) return share(type);
  // Device code does not give the enum's integer.
  const auto sign = ask_({Question::sign, name, type.size});
  const auto negative = [](const MemberInfo& item) { return static_cast<int64_t>(item.value) < 0; };
  const bool is_signed =
      sign == 1 || (sign != 0 && type.size < 8 && std::ranges::any_of(type.members, negative));
  const uint32_t other = sign ? uint32_t{KP_TYPE_UNSIGNED} : any_integer;
  type.element = share({is_signed ? uint32_t{KP_TYPE_SIGNED} : other, type.size});
  return share(type);
}

SharedType TypeReader::read_struct(Dwarf_Die die, const std::string& name) {
  TypeInfo type{KP_TYPE_NAMED, number_of(die, DW_AT_byte_size)};
  type.name = name.empty() ? "(unnamed)" : name;
  // The user may have a struct of their own that is called half.
  if (auto known = name.starts_with("half") ? nullptr : toolkit_type(name)) return known;
  if (type.size == 0) return share(type);  // only declared
  const Dwarf_Off key = dwarf_dieoffset(&die);
  if (const auto [found, added] = structs_.try_emplace(key); !added)
    return found->second ? found->second : share(type);

  type.kind = KP_TYPE_STRUCT;
  // Device code lists no field of a class with virtual functions.
  const bool plain =
      read_members(die, 0, type.members) && (!type.members.empty() || type.size == 1);
  type.alignment = ask_({Question::alignment, name, type.size}).value_or(alignment_of(die, type));
  if (auto vector = class_vector(name, template_type(die), type.size, type.alignment))
    return structs_[key] = vector;
  if (!plain) {
    type.kind = KP_TYPE_OPAQUE;
    type.members.clear();
  }
  return structs_[key] = share(type);
}

/// The first type among the template arguments of one of GLM's or Eigen's classes; else null.
SharedType TypeReader::template_type(Dwarf_Die die) {
  if (!may_be_class_vector(name_of(die))) return nullptr;
  for (const Dwarf_Die& child : children(die)) {
    bool ignored = false;
    if (tag_of(child) == DW_TAG_template_type_parameter)
      return read_type(type_of(child), ignored, true);
  }
  return nullptr;
}

/// False if the fields cannot be set one by one. Those of bases and unnamed structs are the
/// struct's own.
bool TypeReader::read_members(Dwarf_Die die, uint64_t offset, std::vector<MemberInfo>& members) {
  if (tag_of(die) == DW_TAG_union_type) return false;
  const auto level = walk_.enter();
  for (const Dwarf_Die& member : children(die)) {
    const int tag = tag_of(member);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || has(member, DW_AT_declaration))
      continue;
    if (has(member, DW_AT_bit_size) || has(member, DW_AT_artificial) ||
        has(member, DW_AT_virtuality))
      return false;
    const uint64_t at = offset + offset_of(member);
    const std::string name = text_of(member, DW_AT_name);
    Die type = type_of(member);
    if (name.empty() || name.starts_with("__b_")) {  // as device code calls a base
      for (; type && is_alias(tag_of(type)); type = type_of(*type)) walk_.step();
      if (!type || !read_members(*type, at, members)) return false;
      continue;
    }
    bool ignored = false;
    const SharedType field = read_type(type, ignored, true);
    const bool hidden = std::ranges::count(members, name, &MemberInfo::name) > 0;
    if (!field || hidden || field->kind == KP_TYPE_NAMED || field->kind == KP_TYPE_STREAM)
      return false;
    members.push_back({name, field, at});
  }
  return true;
}

}  // namespace kp
