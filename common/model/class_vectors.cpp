#include "model/class_vectors.hpp"

#include <algorithm>
#include <span>

namespace kp {
namespace {

/// Null unless `value` is a record with that field.
const kp_value* field_named(const kp_value& value, std::string_view name) {
  if (value.tag != KP_VALUE_RECORD || !value.as.items) return nullptr;
  const std::span fields(value.as.items, value.count);
  const auto found = std::ranges::find_if(
      fields, [name](const kp_value& field) { return field.name && field.name == name; });
  return found == fields.end() ? nullptr : &*found;
}

}  // namespace

bool is_class_vector(const Type& type) {
  return type.kind == Kind::array && !type.name.ends_with(']') &&
         (type.name.starts_with("glm::") || type.name.starts_with("Eigen::"));
}

std::optional<kp_value> class_vector_as_list(const Type& type, const kp_value& record,
                                             std::vector<kp_value>& items) {
  const kp_value* storage = &record;
  for (const char* name : {"m_storage", "m_data", "array", "value"}) {
    if (const kp_value* inner = storage->count == 1 ? field_named(*storage, name) : nullptr)
      storage = inner;
  }
  const size_t count = type.count();
  if (storage->tag != KP_VALUE_LIST) {
    if (record.count != count || count > 4) return std::nullopt;
    for (size_t axis = 0; axis < count; ++axis) {
      const kp_value* field = field_named(record, std::string_view("xyzw").substr(axis, 1));
      if (!field) return std::nullopt;
      items.push_back(*field);
    }
  } else {
    // Eigen's storage is flat, where the type may have rows.
    const size_t row = type.element->kind == Kind::array ? type.element->count() : 1;
    if (row == 1 || storage->count != count * row || !storage->as.items) return *storage;
    for (size_t first = 0; first < storage->count; first += row)
      items.push_back(
          {KP_VALUE_LIST, static_cast<uint32_t>(row), {.items = storage->as.items + first}});
  }
  return kp_value{KP_VALUE_LIST, static_cast<uint32_t>(count), {.items = items.data()}};
}

}  // namespace kp
