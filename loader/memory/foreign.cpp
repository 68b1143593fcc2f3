#include "memory/foreign.hpp"

#include <fmt/format.h>

#include "support/error.hpp"

namespace kp {
namespace {

void require_row_major(const kp_foreign_memory& memory, const Type& type, Shape shape) {
  auto expected = static_cast<int64_t>(type.size);
  for (size_t axis = shape.size(); memory.strides && axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] == 1 || memory.strides[axis] == expected) continue;
    fail(KP_ARGUMENT_ERROR,
         "needs contiguous memory, got a strided view: the shape ({}) with strides of ({}) bytes. "
         "Copy it first.",
         fmt::join(shape, ", "), fmt::join(std::span(memory.strides, shape.size()), ", "));
  }
}

struct Returned {
  SpinLock lock;
  std::vector<void*> owners;
};

Returned& returned() {
  static auto* const instance = new Returned;
  return *instance;
}

}  // namespace

void owners::hand_back(void* owner) {
  const std::scoped_lock guard(returned().lock);
  returned().owners.push_back(owner);
}

void* owners::next() {
  const std::scoped_lock guard(returned().lock);
  if (returned().owners.empty()) return nullptr;
  void* owner = returned().owners.back();
  returned().owners.pop_back();
  return owner;
}

uint64_t adopt(const kp_foreign_memory& memory, Device& device) {
  if ((memory.flags & ~uint32_t{KP_BUFFER_READ_ONLY | KP_BUFFER_BORROWED}) != 0) {
    fail(KP_ARGUMENT_ERROR, "unknown flags {:#x} for foreign memory", memory.flags);
  }
  if (memory.rank > 0 && !memory.shape) fail(KP_ARGUMENT_ERROR, "`shape` is a null pointer");
  const Type& type = type_of_dtype(memory.dtype);
  const Shape shape(memory.shape, memory.rank);
  auto* address = static_cast<std::byte*>(memory.address);
  MemoryKind kind = MemoryKind::device;
  if (const size_t size = size_in_bytes(type, shape); size > 0) {
    if (!address) fail(KP_ARGUMENT_ERROR, "an array of {} bytes has a null address", size);
    require_row_major(memory, type, shape);
    kind = device.classify(address, size);
  }

  Storage::Foreign foreign{.borrowed = (memory.flags & KP_BUFFER_BORROWED) != 0};
  foreign.stream =
      memory.stream != 0 ? handles::get<Stream>(memory.stream) : device.default_owners_stream();
  if (foreign.stream && (foreign.stream->recording() || &foreign.stream->device() != &device)) {
    fail(KP_ARGUMENT_ERROR, "the owner's stream must be a real one of {}", device.id());
  }
  const auto armed = std::make_shared<bool>(false);
  if (!foreign.borrowed && (memory.release || memory.owner)) {
    foreign.release = [armed, owner = memory.owner,
                       release = memory.release ? memory.release : owners::hand_back] {
      if (*armed) release(owner);
    };
  }
  const auto storage = std::make_shared<Storage>(device, kind, std::move(foreign));
  const bool read_only = (memory.flags & KP_BUFFER_READ_ONLY) != 0;
  storage->admit(address, size_in_bytes(type, shape), !read_only);
  storage->expose();
  const uint64_t handle =
      handles::add(std::make_shared<Buffer>(storage, address, type, shape, read_only));
  *armed = true;
  return handle;
}

}  // namespace kp
