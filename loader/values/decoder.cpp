#include "values/decoder.hpp"

#include <cstring>

#include "support/error.hpp"
#include "support/thread_owned.hpp"
#include "values/scalar.hpp"

namespace kp {

kp_value Decoder::value(const Type& type, bool for_host) {
  kp_value value = load(type, bytes_.data());
  if (for_host && type.is_text() && value.tag == KP_VALUE_ADDRESS) {
    value.tag = KP_VALUE_TEXT;
    value.as.text = (text_ = value.as.text).c_str();
  }
  return value;
}

kp_value Decoder::elements(const Type& type) {
  return load_sequence(KP_VALUE_LIST, type, bytes_.size() / type.size, bytes_.data());
}

kp_value Decoder::nested(const Type& type, std::span<const int64_t> shape, size_t offset) {
  if (shape.empty()) return load(type, bytes_.data() + offset);
  size_t row = type.size;
  for (const int64_t extent : shape.subspan(1)) row *= static_cast<size_t>(extent);
  std::vector<kp_value>& items = lists_.emplace_back(static_cast<size_t>(shape[0]));
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = nested(type, shape.subspan(1), offset + i * row);
  return {KP_VALUE_LIST, static_cast<uint32_t>(items.size()), {.items = items.data()}};
}

kp_value Decoder::load_sequence(uint32_t tag, const Type& element, size_t count,
                                const std::byte* in) {
  if (count > UINT32_MAX)
    fail(KP_ARGUMENT_ERROR, "{} elements are too many for a list; read their bytes", count);
  std::vector<kp_value>& items = lists_.emplace_back(count);
  for (size_t i = 0; i < count; ++i) items[i] = load(element, in + i * element.size);
  return {tag, static_cast<uint32_t>(count), {.items = items.data()}};
}

kp_value Decoder::load(const Type& type, const std::byte* in) {
  if (type.is_number() || type.kind == Kind::integer) return load_scalar(type, in);
  switch (type.kind) {
    case Kind::complex: return load_sequence(KP_VALUE_COMPLEX, *type.element, 2, in);
    case Kind::array: return load_sequence(KP_VALUE_LIST, *type.element, type.count(), in);
    case Kind::opaque:
      return {KP_VALUE_BYTES,
              static_cast<uint32_t>(type.size),
              {.text = reinterpret_cast<const char*>(in)}};
    case Kind::enumeration:
      for (const Member& member : type.members) {
        if (std::memcmp(&member.value, in, type.size) == 0)
          return {KP_VALUE_TEXT, 0, {.text = member.name.c_str()}};
      }
      return load_scalar(*type.element, in);
    case Kind::record: {
      std::vector<kp_value>& fields = lists_.emplace_back();
      for (const Member& member : type.members) {
        fields.push_back(load(*member.type, in + member.value));
        fields.back().name = member.name.c_str();
      }
      return {KP_VALUE_RECORD, static_cast<uint32_t>(fields.size()), {.items = fields.data()}};
    }
    default: {
      kp_value pointer{};
      std::memcpy(&pointer.as, in, sizeof(void*));
      pointer.tag = pointer.as.bits == 0 ? KP_VALUE_NULL : KP_VALUE_ADDRESS;
      return pointer;
    }
  }
}

Decoder& keep_decoder(std::vector<std::byte> bytes) {
  static const ThreadOwned<Decoder> last_values;
  last_values.reset(new Decoder(std::move(bytes)));
  return *last_values.get();
}

}  // namespace kp
