#include "device/device.hpp"

#include "device/releases.hpp"
#include "device/waits.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace kp {

void await(const std::shared_ptr<Event>& event, std::function<void()> finish) {
  if (!waits::are_limited()) return;
  event->hurry();
  waits::wait(waits::polling([event] { return event->done(); }), std::move(finish));
}

uint64_t Stream::begin_wait() { return device().tick(); }

void Stream::await() {
  if (waits::are_limited() && !done()) kp::await(mark(false));
}

void Stream::synchronize() {
  pass([this] { block(); });
}

bool Stream::copy_with_host(const Transfer& transfer, bool /*may_linger*/) {
  copy(transfer);
  synchronize();
  return true;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the CPU device keeps them
void Stream::run_host_code(std::function<void()> function, std::function<void()> finish) {
  function();
  finish();
}

bool Stream::has_passed(uint64_t time) const {
  return time < passed_.load() || device().has_passed(time);
}

void Device::synchronize() {
  pass([this] { block(); });
}

void Device::synchronize_on_request() {
  await();
  synchronize();
}

void Device::reclaim() {
  synchronize();
  releases::finish_for(*this);
  synchronize();
  trim();
}

Device::Device(Identity identity)
    : identity_(std::move(identity)),
      handle_(handles::add(std::shared_ptr<Device>(this, [](Device*) {}))) {}

void Device::set_default_stream(std::shared_ptr<Stream> stream) {
  stream_ = std::move(stream);
  stream_handle_ = handles::add(stream_);
}

std::string Device::id() const { return fmt::format("{}:{}", name_of(kind()), identity_.index); }

void Device::enable_peer(Device& peer) {
  if (&peer == this || has_peer(peer)) return;
  if (!can_access(peer)) {
    fail(KP_DEVICE_ERROR, "{} cannot reach the memory of {}. Copy the buffers instead.", id(),
         peer.id());
  }
  open_access(peer);
  const std::scoped_lock guard(peer.accessors_lock_);
  add_once(peer.accessors_, this);
}

bool Device::has_peer(const Device& peer) const {
  const std::scoped_lock guard(peer.accessors_lock_);
  return std::ranges::count(peer.accessors_, this) > 0;
}

std::vector<Device*> Device::accessors() const {
  const std::scoped_lock guard(accessors_lock_);
  return accessors_;
}

}  // namespace kp
