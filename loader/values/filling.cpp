#include "values/filling.hpp"

#include "device/current.hpp"
#include "memory/device_copies.hpp"
#include "memory/host_copies.hpp"
#include "support/error.hpp"
#include "values/encoder.hpp"
#include "values/mismatch.hpp"

namespace kp {

std::vector<int64_t> shape_for(const HostArray& array, const Type& type) try {
  return array.shape_as(type);
} catch (const Mismatch& mismatch) {
  fail(KP_ARGUMENT_ERROR, "{}", mismatch.text());
}

void fill_from(const SharedBuffer& buffer, const HostArray& array) try {
  const Type& type = buffer->type();
  const std::vector<int64_t> shape = array.shape_as(type);
  require_shape("buffer", buffer->shape(), shape);
  buffer->require_length(size_in_bytes(type, shape) / type.size);
  const Elements elements = array.converted(type, buffer->device());
  write_buffer(buffer, elements.bytes);
  if (!elements.is_encoded) {
    buffer->note_bare_addresses();
  } else if (type.holds_addresses) {
    buffer->storage->refer(buffer->address, buffer->size, elements.references);
  }
} catch (const Mismatch& mismatch) {
  fail(KP_ARGUMENT_ERROR, "{}", mismatch.text());
}

void fill_from(const SharedBuffer& buffer, const Type& given, std::span<const std::byte> data) {
  if (&given == &buffer->type()) {
    write_buffer(buffer, data);
    buffer->note_bare_addresses();
    return;
  }
  if (!given.is_number())
    fail(KP_ARGUMENT_ERROR, "cannot convert {} elements to {}", given.name, buffer->type().name);
  const auto size = static_cast<int64_t>(data.size());
  kp_host_array array{sizeof array, const_cast<std::byte*>(data.data()), &size, nullptr, 1};
  const std::vector<int64_t> shape = shape_for(HostArray(&array), given);
  array.shape = shape.data();
  array.dtype = given.dtype;
  fill_from(buffer, HostArray(&array));
}

void fill_from(const SharedBuffer& buffer, std::span<const kp_value> values) {
  buffer->require_length(values.size());
  const kp_value list{
      KP_VALUE_LIST, static_cast<uint32_t>(values.size()), {.items = values.data()}};
  const kp_host_array array{
      .struct_size = sizeof array, .flags = KP_ARRAY_CONVERT | KP_ARRAY_COPY, .value = &list};
  fill_from(buffer, HostArray(&array));
}

void fill_buffer(const SharedBuffer& buffer, const kp_value& value) {
  buffer->require_writable();
  std::vector<std::byte> pattern(buffer->type().size);
  Encoder encoder(buffer->device());
  try {
    encoder.store(buffer->type(), value, pattern.data());
  } catch (const Mismatch& mismatch) {
    fail(KP_ARGUMENT_ERROR, "the value to fill with {}", mismatch.text());
  }
  fill_with(buffer, std::move(pattern), *stream_on(buffer->device()));
  // Until a graph runs, the old addresses are still there, so none is forgotten.
  if (const auto references = encoder.references(); !references.empty())
    buffer->storage->refer(buffer->address, 0, references);
}

}  // namespace kp
