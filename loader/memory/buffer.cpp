#include "memory/buffer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "device/releases.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

void require_not_negative(Shape shape) {
  for (const int64_t extent : shape) {
    if (extent < 0) fail(KP_ARGUMENT_ERROR, "a shape cannot be negative, got {}", extent);
  }
}

}  // namespace

size_t size_in_bytes(const Type& type, Shape shape) {
  require_not_negative(shape);
  if (std::ranges::count(shape, 0) > 0) return 0;
  auto size = static_cast<int64_t>(type.size);
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size)) {
      fail(KP_OUT_OF_MEMORY_ERROR, "out of memory: the shape needs more than 2^63 bytes");
    }
  }
  return static_cast<size_t>(size);
}

std::string describe_strided(Shape shape, const int64_t* strides) {
  return fmt::format(
      "contiguous memory, got a strided view: the shape ({}) with strides of ({}) bytes. Copy it "
      "first.",
      fmt::join(shape, ", "), fmt::join(std::span(strides, shape.size()), ", "));
}

int64_t spanned_length(const Type& type, Shape shape, const int64_t* strides) {
  const auto item = static_cast<int64_t>(type.size);
  int64_t length = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    int64_t reach = 0;
    if (strides[axis] < 0 || strides[axis] % item != 0 ||
        __builtin_mul_overflow(strides[axis] / item, shape[axis] - 1, &reach) ||
        __builtin_add_overflow(length, reach, &length)) {
      fail(KP_ARGUMENT_ERROR,
           "an array's strides must be whole elements, and not negative, got ({}) bytes. Copy it "
           "first.",
           fmt::join(std::span(strides, shape.size()), ", "));
    }
  }
  return length;
}

void require_shape(const char* noun, Shape own, Shape data) {
  if (own.size() < 2 || data.size() < 2 || std::ranges::equal(own, data)) return;
  fail(KP_ARGUMENT_ERROR, "the {} has the shape ({}), and the data ({})", noun,
       fmt::join(own, ", "), fmt::join(data, ", "));
}

Buffer::Buffer(std::shared_ptr<Storage> whole, std::byte* first, const Type& type, Shape shape,
               bool read_only)
    : Region(std::move(whole), first, size_in_bytes(type, shape)),
      type_(type),
      shape_(shape.begin(), shape.end()),
      read_only_(read_only) {
  if (size == 0) address = nullptr;
}

std::shared_ptr<Buffer> Buffer::create(Stream& stream, const Type& type, Shape shape,
                                       MemoryKind kind, bool may_wait) {
  const auto storage =
      std::make_shared<Storage>(stream, size_in_bytes(type, shape), kind, may_wait);
  return std::make_shared<Buffer>(storage, storage->allocation(), type, shape);
}

std::shared_ptr<Buffer> Buffer::view(size_t offset, const Type& type, Shape shape) const {
  const size_t wanted = size_in_bytes(type, shape);
  if (offset > size || wanted > size - offset) {
    fail(KP_ARGUMENT_ERROR, "a view of {} from byte {} does not fit in a buffer of {}",
         counted(wanted, "byte"), offset, counted(size, "byte"));
  }
  return std::make_shared<Buffer>(storage, address + offset, type, shape, read_only_);
}

std::shared_ptr<Buffer> Buffer::reshaped(Shape shape) const {
  std::vector<int64_t> sizes(shape.begin(), shape.end());
  const auto open = std::ranges::find(sizes, -1);
  if (open != sizes.end()) *open = 1;
  require_not_negative(sizes);
  int64_t count = 1;
  const bool is_countable = std::ranges::all_of(
      sizes, [&count](int64_t each) { return !__builtin_mul_overflow(count, each, &count); });
  const auto wanted = static_cast<int64_t>(length());
  if (!is_countable ||
      (open == sizes.end() ? count != wanted : count == 0 || wanted % count != 0)) {
    fail(KP_ARGUMENT_ERROR, "a buffer of the shape ({}) cannot have the shape ({})",
         fmt::join(shape_, ", "), fmt::join(shape, ", "));
  }
  if (open != sizes.end()) *open = wanted / count;
  return view(0, type_, sizes);
}

std::shared_ptr<Buffer> Buffer::retyped(const Type& type) const {
  std::vector<int64_t> sizes = shape_.empty() ? std::vector<int64_t>{1} : shape_;
  const size_t row = size_in_bytes(type_, {&sizes.back(), 1});
  if (row % type.size != 0) {
    fail(KP_ARGUMENT_ERROR, "a row of {} is not a whole number of {} elements",
         counted(row, "byte"), type.name);
  }
  sizes.back() = static_cast<int64_t>(row / type.size);
  return view(0, type, sizes);
}

void Buffer::note_bare_addresses() const {
  if (type().holds_addresses &&
      std::ranges::count(storage->referenced(), nullptr, &Use::region) == 0)
    storage->refer(address + 1, 0, {&bare_address, 1});  // where it replaces no other reference
}

void Buffer::require_writable() const {
  if (read_only_) fail(KP_ARGUMENT_ERROR, "the buffer is read-only");
}

void Buffer::require_length(size_t length) const {
  if (length == this->length()) return;
  fail(KP_ARGUMENT_ERROR, "the buffer has {}, and the data has {}",
       counted(this->length(), "element"), length);
}

std::shared_ptr<Buffer> allocate_for_host(Stream& stream, const Type& type, Shape shape,
                                          MemoryKind kind, bool may_collect) {
  MemoryAccount& account = stream.device().account();
  stream.is_captured() ? releases::run_due() : releases::make_room();
  if (!may_collect) {
    account.note_collection();
  } else if (account.calls_for_collection()) {
    fail(KP_OUT_OF_MEMORY_ERROR, "much has been allocated, so collect garbage first");
  }
  return Buffer::create(stream, type, shape, kind, !may_collect);
}

}  // namespace kp
