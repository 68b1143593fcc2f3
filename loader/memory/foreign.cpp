#include "memory/foreign.hpp"

#include "support/lasting.hpp"
#include "support/required.hpp"

namespace kp {
namespace {

struct Returned : std::vector<void*> {};

}  // namespace

void owners::hand_back(void* owner) { Exclusive<Returned>()->push_back(owner); }

void* owners::next() {
  const Exclusive<Returned> owners;
  if (owners->empty()) return nullptr;
  void* owner = owners->back();
  owners->pop_back();
  return owner;
}

uint64_t adopt(const kp_foreign_memory& memory, Device& device) {
  require_flags(memory.flags, KP_BUFFER_READ_ONLY | KP_BUFFER_BORROWED | KP_BUFFER_STRIDED,
                "foreign memory");
  const Type& type = type_of_dtype(memory.dtype);
  Shape shape = required(memory.shape, memory.rank, "shape");
  auto* address = static_cast<std::byte*>(memory.address);
  MemoryKind kind = MemoryKind::device;
  std::shared_ptr<const Buffer::Strided> strided;
  int64_t length = 0;
  if (const size_t size = size_in_bytes(type, shape); size > 0) {
    if (!address) fail(KP_ARGUMENT_ERROR, "an array of {} bytes has a null address", size);
    if (!is_row_major(shape, memory.strides, static_cast<int64_t>(type.size))) {
      if ((memory.flags & KP_BUFFER_STRIDED) == 0)
        fail(KP_ARGUMENT_ERROR, "needs {}", describe_strided(shape, memory.strides));
      strided.reset(new Buffer::Strided{{shape.begin(), shape.end()},
                                        {memory.strides, memory.strides + shape.size()}});
      length = spanned_length(type, shape, memory.strides);
      shape = {&length, 1};
    }
    kind = device.classify(address, size_in_bytes(type, shape));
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
  const auto buffer = std::make_shared<Buffer>(storage, address, type, shape, read_only);
  buffer->strided = std::move(strided);
  const uint64_t handle = handles::add(buffer);
  *armed = true;
  return handle;
}

}  // namespace kp
