#include "standard/host_number.hpp"

#include <map>

#include "support/error.hpp"
#include "support/lasting.hpp"
#include "values/scalar.hpp"

namespace kp {
namespace {

struct IdlePlaces : std::map<const Device*, std::vector<std::byte*>> {};

std::byte* take_place(Stream& stream) {
  Device& device = stream.device();
  if (const Exclusive<IdlePlaces> all; !(*all)[&device].empty()) {
    std::byte* place = (*all)[&device].back();
    (*all)[&device].pop_back();
    return place;
  }
  if (std::byte* place = device.allocate(sizeof(uint64_t), MemoryKind::pinned, stream))
    return place;
  fail(KP_OUT_OF_MEMORY_ERROR, "out of pinned memory for a result of {}", device.id());
}

}  // namespace

HostNumber::HostNumber(Stream& stream, const Type& type) : stream_(stream) {
  auto storage = std::make_shared<Storage>(stream.device(), MemoryKind::pinned,
                                           Storage::Foreign{.borrowed = true});
  buffer_ = std::make_shared<Buffer>(std::move(storage), take_place(stream), type, Shape());
}

HostNumber::~HostNumber() {
  try {
    if (!has_waited_) stream_.synchronize();  // a call that failed may have queued the write
    (*Exclusive<IdlePlaces>())[&stream_.device()].push_back(buffer_->address);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the device is lost
  }
}

kp_value HostNumber::read() {
  stream_.synchronize();
  has_waited_ = true;
  return load_scalar(buffer_->type(), buffer_->address);
}

}  // namespace kp
