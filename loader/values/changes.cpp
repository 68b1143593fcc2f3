#include "values/changes.hpp"

#include <cstring>

#include "device/selection.hpp"
#include "memory/host_copies.hpp"

namespace kp {
namespace {

std::shared_ptr<Buffer> create_on_cpu(const Type& type, Shape shape) {
  return Buffer::create(find_device({DeviceKind::cpu}).default_stream(), type, shape);
}

template <size_t Word>
void write_words(const std::byte* before, const std::byte* after, std::span<std::byte> out) {
  for (size_t at = 0; at < out.size(); at += Word) {
    if (std::memcmp(before + at, after + at, Word) != 0) std::memcpy(&out[at], after + at, Word);
  }
}

/// A number, an enum, a pointer or a union in an element.
struct Part {
  size_t offset;
  size_t size;
};

void list_parts(const Type& type, size_t offset, std::vector<Part>& parts) {
  if (type.kind == Kind::record) {
    for (const Member& field : type.members) list_parts(*field.type, offset + field.value, parts);
  } else if (type.kind == Kind::array) {
    for (size_t at = 0; at < type.size; at += type.element->size)
      list_parts(*type.element, offset + at, parts);
  } else {
    parts.push_back({offset, type.size});
  }
}

}  // namespace

std::shared_ptr<Buffer> download(const std::shared_ptr<Buffer>& buffer) {
  if (buffer->device().kind() == DeviceKind::cpu) {
    if (buffer->device().is_asynchronous()) follow_buffer(buffer, nullptr);
    return buffer;
  }
  auto copy = create_on_cpu(buffer->type(), buffer->shape());
  read_buffer(buffer, buffer->type(), {copy->address, copy->size});
  return copy;
}

void write_changes(std::span<const std::byte> before, const Buffer& after,
                   std::span<std::byte> out) {
  const auto write = after.type().size % 4 == 0 ? write_words<4> : write_words<1>;
  write(before.data(), after.address, out);
}

std::shared_ptr<Buffer> changed_parts(std::span<const std::byte> before, const Buffer& after) {
  std::vector<Part> parts;
  list_parts(after.type(), 0, parts);
  auto changed = create_on_cpu(type_of_dtype(KP_BOOL),
                               std::array{static_cast<int64_t>(after.length() * parts.size())});
  std::byte* flag = changed->address;
  for (size_t element = 0; element < after.size; element += after.type().size) {
    for (const auto& [offset, size] : parts) {
      const size_t at = element + offset;
      *flag++ = static_cast<std::byte>(std::memcmp(&before[at], after.address + at, size) != 0);
    }
  }
  return changed;
}

}  // namespace kp
