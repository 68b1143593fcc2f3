#include "memory/buffer.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "types/encoder.hpp"
#include "types/scalar.hpp"

namespace kp {
namespace {

size_t size_in_bytes(const Type& type, std::span<const int64_t> shape) {
  for (const int64_t extent : shape) {
    if (extent < 0) fail(KP_ARGUMENT_ERROR, "a shape cannot be negative, got {}", extent);
  }
  if (std::ranges::count(shape, 0) > 0) return 0;
  auto size = static_cast<int64_t>(type.size);
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size)) {
      fail(KP_OUT_OF_MEMORY_ERROR, "out of memory: the shape needs more than 2^63 bytes");
    }
  }
  return static_cast<size_t>(size);
}

}  // namespace

Buffer::Buffer(Device& device, const Type& type, std::span<const int64_t> shape)
    : device_(device),
      type_(type),
      size_(size_in_bytes(type, shape)),
      address_(size_ > 0 ? device.default_stream().allocate(size_) : nullptr),
      shape_(shape.begin(), shape.end()) {}

Buffer::Buffer(Device& device, const Type& type, std::span<const int64_t> shape, std::byte* address,
               std::shared_ptr<void> owner)
    : device_(device),
      type_(type),
      size_(size_in_bytes(type, shape)),
      address_(address),
      shape_(shape.begin(), shape.end()),
      owner_(std::move(owner)) {}

Buffer::~Buffer() {
  if (address_ && !owner_) device_.default_stream().deallocate(address_);
}

void Buffer::zero() {
  if (address_) device_.default_stream().zero(address_, size_);
}

void Buffer::require_length(size_t length) const {
  if (length == this->length()) return;
  fail(KP_ARGUMENT_ERROR, "the buffer has {}, and the data has {}",
       counted(this->length(), "element"), length);
}

void Buffer::require_size(const Type& type, size_t size) const {
  if (size % type.size != 0) {
    fail(KP_ARGUMENT_ERROR, "{} is not a whole number of {} elements, which take {} each",
         counted(size, "byte"), type.name, type.size);
  }
  require_length(size / type.size);
}

template <class ValueAt>
void Buffer::convert_and_write(ValueAt value_at) {
  std::vector<std::byte> converted(size_);
  Encoder encoder(device_, false);
  for (size_t i = 0, count = length(); i < count; ++i) {
    try {
      encoder.store(type_, value_at(i), &converted[i * type_.size]);
    } catch (const Mismatch& mismatch) {
      fail(KP_ARGUMENT_ERROR, "the element at index {} {}", i, mismatch.text());
    }
  }
  write(type_, converted);
  auto referenced = std::make_shared<std::vector<std::shared_ptr<Buffer>>>();
  for (const BufferUse& use : encoder.uses()) {
    if (use.buffer.get() != this) referenced->push_back(use.buffer);
  }
  referenced_.exchange(referenced);
}

void Buffer::write(const Type& given, std::span<const std::byte> data) {
  require_size(given, data.size());
  if (&given != &type_) {
    if (!given.is_number())
      fail(KP_ARGUMENT_ERROR, "cannot convert {} elements to {}", given.name, type_.name);
    convert_and_write([&](size_t i) { return load_scalar(given, &data[i * given.size]); });
  } else if (address_) {
    device_.default_stream().upload(address_, data.data(), size_);
  }
}

void Buffer::write(std::span<const kp_value> values) {
  require_length(values.size());
  convert_and_write([&](size_t i) { return values[i]; });
}

void Buffer::write(const Buffer& source) {
  if (&source.type_ != &type_) {
    fail(KP_ARGUMENT_ERROR, "cannot copy {} elements to a buffer of {}", source.type_.name,
         type_.name);
  }
  require_length(source.length());
  referenced_.exchange(source.referenced_.get());
  if (address_ && &source != this) device_.default_stream().copy(address_, source.address_, size_);
}

void Buffer::read(const Type& wanted, std::span<std::byte> data) const {
  if (&wanted != &type_) {
    fail(KP_ARGUMENT_ERROR, "cannot read a buffer of {} as {}", type_.name, wanted.name);
  }
  require_size(type_, data.size());
  if (address_) device_.default_stream().download(data.data(), address_, size_);
}

}  // namespace kp
