#include "standard/host_number.hpp"

#include <map>

#include "support/error.hpp"
#include "values/scalar.hpp"

namespace kp {
namespace {

class Places {
 public:
  static Places& get() {
    static auto& places = *new Places;
    return places;
  }

  std::byte* take(Stream& stream) {
    Device& device = stream.device();
    if (std::byte* place = take_idle(device)) return place;
    if (std::byte* place = device.allocate(sizeof(uint64_t), MemoryKind::pinned, stream))
      return place;
    fail(KP_OUT_OF_MEMORY_ERROR, "out of pinned memory for a result of {}", device.id());
  }

  void give_back(const Device& device, std::byte* place) {
    const std::scoped_lock guard(lock_);
    idle_[&device].push_back(place);
  }

 private:
  std::byte* take_idle(const Device& device) {
    const std::scoped_lock guard(lock_);
    std::vector<std::byte*>& idle = idle_[&device];
    if (idle.empty()) return nullptr;
    std::byte* place = idle.back();
    idle.pop_back();
    return place;
  }

  SpinLock lock_;
  std::map<const Device*, std::vector<std::byte*>> idle_;
};

}  // namespace

HostNumber::HostNumber(Stream& stream, const Type& type) : stream_(stream) {
  auto storage = std::make_shared<Storage>(stream.device(), MemoryKind::pinned,
                                           Storage::Foreign{.borrowed = true});
  buffer_ = std::make_shared<Buffer>(std::move(storage), Places::get().take(stream), type, Shape());
}

HostNumber::~HostNumber() {
  try {
    if (!has_waited_) stream_.synchronize();  // a call that failed may have queued the write
    Places::get().give_back(stream_.device(), buffer_->address);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the device is lost
  }
}

kp_value HostNumber::read() {
  stream_.synchronize();
  has_waited_ = true;
  return load_scalar(buffer_->type(), buffer_->address);
}

}  // namespace kp
