#include "types/type.hpp"

#include <map>
#include <mutex>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr int max_nesting = 64;

/// Indexed by kp_dtype.
const std::vector<Type>& scalars() {
  static const auto* const types = [] {
    auto* table = new std::vector<Type>{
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
    };
    for (kp_dtype dtype = 0; dtype < table->size(); ++dtype) (*table)[dtype].dtype = dtype;
    return table;
  }();
  return *types;
}

const Type& pointer_to(const Type& element, bool read_only) {
  static std::mutex mutex;
  static auto* const pointers = new std::map<std::pair<const Type*, bool>, Type>;
  const std::scoped_lock guard(mutex);
  const std::string name = (read_only ? "const " : "") + element.name + "*";
  return pointers
      ->try_emplace({&element, read_only},
                    Type{Kind::pointer, sizeof(void*), name, &element, read_only})
      .first->second;
}

const Type& import_type(const kp_type& description, int depth) {
  if (depth > max_nesting) fail(KP_LIBRARY_ERROR, "types nest more than {} deep", max_nesting);
  if (description.kind == KP_TYPE_POINTER && description.element) {
    return pointer_to(import_type(*description.element, depth + 1), description.read_only != 0);
  }
  if (description.kind == KP_TYPE_STREAM) {
    static const Type* const stream = new Type{Kind::stream, sizeof(void*), "stream"};
    return *stream;
  }
  for (const Type& type : scalars()) {
    if (static_cast<uint32_t>(type.kind) == description.kind && type.size == description.size) {
      return type;
    }
  }
  fail(KP_LIBRARY_ERROR, "there is no type of kind {} and size {}", description.kind,
       description.size);
}

}  // namespace

const Type& type_of_dtype(kp_dtype dtype) {
  if (dtype == KP_BYTES || dtype >= scalars().size()) {
    fail(KP_ARGUMENT_ERROR, "{} is not a dtype", dtype);
  }
  return scalars()[dtype];
}

const Type& type_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Type& type : scalars()) {
    if (type.kind == Kind::none) continue;
    if (type.name == name) return type;
    names.push_back(type.name);
  }
  fail(KP_ARGUMENT_ERROR, "unknown dtype \"{}\". Use one of {}.", name, join(names, ", "));
}

const Type& import_type(const kp_type& description) { return import_type(description, 0); }

}  // namespace kp
