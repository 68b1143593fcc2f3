#include "model/type.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <mutex>

#include "model/format_limits.hpp"
#include "support/error.hpp"
#include "support/lasting.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr kp_dtype first_issued = 1024;

/// Indexed by kp_dtype.
const std::deque<Type>& built_in() {
  static const auto* const types = [] {
    auto* table = new std::deque<Type>{
        {Kind::none, 0, "void"},
        {Kind::boolean, 1, "bool"},
        {Kind::signed_integer, 1, "int8"},
        {Kind::signed_integer, 2, "int16"},
        {Kind::signed_integer, 4, "int32"},
        {Kind::signed_integer, 8, "int64"},
        {Kind::unsigned_integer, 1, "uint8"},
        {Kind::unsigned_integer, 2, "uint16"},
        {Kind::unsigned_integer, 4, "uint32"},
        {Kind::unsigned_integer, 8, "uint64"},
        {Kind::real, 4, "float32"},
        {Kind::real, 8, "float64"},
        {Kind::real, 2, "float16"},
        {Kind::bfloat, 2, "bfloat16"},
    };
    table->push_back({Kind::complex, 8, "complex64", &(*table)[KP_FLOAT32]});
    table->push_back({Kind::complex, 16, "complex128", &(*table)[KP_FLOAT64]});
    table->push_back({Kind::float8_e4m3, 1, "float8_e4m3fn"});
    table->push_back({Kind::float8_e5m2, 1, "float8_e5m2"});
    (*table)[KP_FLOAT16].cuda_name = "__half";
    (*table)[KP_BFLOAT16].cuda_name = "__nv_bfloat16";
    (*table)[KP_FLOAT8_E4M3FN].cuda_name = "__nv_fp8_e4m3";
    (*table)[KP_FLOAT8_E5M2].cuda_name = "__nv_fp8_e5m2";
    for (kp_dtype dtype = 0; dtype < table->size(); ++dtype) (*table)[dtype].dtype = dtype;
    return table;
  }();
  return *types;
}

/// The types that libraries have brought.
struct Issued {
  std::deque<Type> types;
  std::map<std::string, const Type*> by_structure;
};

const Type& intern(Type type) {
  const auto id = [](const Type* other) { return other ? other->dtype : 0; };
  std::string key = fmt::format("{} {} {} {} {} {}", static_cast<int>(type.kind), type.size,
                                type.alignment, id(type.element), type.read_only, type.name);
  for (const Member& member : type.members)
    key += fmt::format("\n{} {} {}", member.name, id(member.type), member.value);
  const Exclusive<Issued> issued;
  const Type*& found = issued->by_structure[key];
  if (!found) {
    type.dtype = first_issued + static_cast<kp_dtype>(issued->types.size());
    found = &issued->types.emplace_back(std::move(type));
  }
  return *found;
}

bool has_values(const Type* type) { return type && type->has_values(); }

bool makes_sense(const Type& type) {
  switch (type.kind) {
    case Kind::pointer:
      return type.element && type.size == sizeof(void*) && std::has_single_bit(type.alignment);
    case Kind::texture:
    case Kind::surface:
    case Kind::stream: return type.size == sizeof(void*);
    case Kind::array:
      return has_values(type.element) && type.size > 0 && type.size % type.element->size == 0;
    case Kind::enumeration:
      return type.element && (type.element->is_number() || type.element->kind == Kind::integer) &&
             type.element->size == type.size;
    case Kind::integer: return std::has_single_bit(type.size) && type.size <= sizeof(uint64_t);
    case Kind::record:
      return type.size > 0 && std::ranges::all_of(type.members, [&](const Member& m) {
               return has_values(m.type) && m.value <= type.size &&
                      m.type->size <= type.size - m.value;
             });
    case Kind::unknown:
    case Kind::opaque: return type.size > 0;
    default: return type.kind == Kind::named;
  }
}

std::string name_from_parts(const Type& type) {
  if (type.kind == Kind::integer) return fmt::format("integer{}", 8 * type.size);
  if (type.kind == Kind::unknown) return counted(type.size, "byte");
  if (type.kind == Kind::stream) return "stream";
  if (type.kind == Kind::texture) return "texture";
  if (type.kind == Kind::surface) return "surface";
  if (type.kind == Kind::pointer)
    return (type.read_only ? "const " : "") + type.element->name + "*";
  if (type.kind != Kind::array) return "(unnamed)";
  std::string name = type.element->name;
  return name.insert(std::min(name.find('['), name.size()), fmt::format("[{}]", type.count()));
}

size_t alignment_of_numbers(const Type& type) {
  if (type.is_number() || type.kind == Kind::pointer) return type.size;
  return type.element ? alignment_of_numbers(*type.element) : 1;
}

bool holds_addresses(const Type& type) {
  switch (type.kind) {
    case Kind::array: return type.element->holds_addresses;
    case Kind::record:
      return std::ranges::any_of(type.members, [](auto& m) { return m.type->holds_addresses; });
    case Kind::integer: return type.size == sizeof(void*);
    default: return type.kind != Kind::enumeration;
  }
}

void measure(Type& type) {
  const auto add = [&type](const Type* inner) {
    type.parts += 1 + (inner ? inner->parts : 0);
    if (inner) type.depth = std::max(type.depth, 1 + inner->depth);
  };
  type.depth = type.parts = 0;
  if (type.element) add(type.element);
  for (const Member& member : type.members) add(member.type);
  limits::require_nesting(type.depth);
  limits::require_parts(type.parts);
}

}  // namespace

const Type& make_type(Type type) {
  for (const Type& known : built_in()) {
    const bool is_its_struct = known.is_float8() && type.name == known.cuda_name;
    if ((known.kind == type.kind || is_its_struct) && known.size == type.size) return known;
  }
  if (type.kind != Kind::pointer || !type.element) type.alignment = 1;
  if (type.alignment == 0) type.alignment = alignment_of_numbers(*type.element);
  if (!makes_sense(type)) {
    fail(KP_LIBRARY_ERROR, "its type of kind {} and size {} makes no sense",
         static_cast<int>(type.kind), type.size);
  }
  measure(type);
  type.holds_addresses = holds_addresses(type);
  if (type.name.empty()) type.name = name_from_parts(type);
  limits::require(type.name.size(), limits::name_length, "characters in a name");
  return intern(std::move(type));
}

const Type& type_of_dtype(kp_dtype dtype) {
  if (dtype != KP_BYTES && dtype < built_in().size()) return built_in()[dtype];
  const Exclusive<Issued> issued;
  if (dtype < first_issued || dtype - first_issued >= issued->types.size() ||
      !has_values(&issued->types[dtype - first_issued])) {
    fail(KP_ARGUMENT_ERROR, "{} is not a dtype", dtype);
  }
  return issued->types[dtype - first_issued];
}

const Type& type_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Type& type : built_in()) {
    if (type.kind == Kind::none) continue;
    if (type.name == name) return type;
    names.push_back(type.name);
  }
  fail(KP_ARGUMENT_ERROR, "unknown dtype \"{}\". Use one of {}, or of a library's types.", name,
       join(names, ", "));
}

}  // namespace kp
