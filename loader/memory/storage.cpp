#include "memory/storage.hpp"

#include "checking/settings.hpp"
#include "device/backends.hpp"
#include "device/borrowing.hpp"
#include "device/selection.hpp"
#include "support/error.hpp"

namespace kp {

template <class Attempt>
void Storage::obtain(Attempt attempt, bool may_wait) {
  MemoryAccount& account = device_.account();
  bool allowed = account.take(size_, kind_);
  if (!allowed) {
    Borrowing::settle();
    releases::finish_due();
    allowed = account.take(size_, kind_);
  }
  if (!allowed) {
    fail(KP_OUT_OF_MEMORY_ERROR,
         "out of memory while allocating {} bytes on {}: {} are in use, and the limit is {}", size_,
         device_.id(), account.used.load(), account.limit.load());
  }
  try {
    if (!attempt()) {
      if (may_wait) {
        device_.await();
        Borrowing::settle();
        device_.reclaim();
      }
      if (!may_wait || !attempt()) {
        const Device::MemoryFigures figures = device_.memory();
        fail(KP_OUT_OF_MEMORY_ERROR,
             "out of memory while allocating {} bytes {} {}, which has {} of {} free", size_,
             kind_ == MemoryKind::pinned ? "of pinned memory for" : "on", device_.id(),
             figures.free, figures.total);
      }
    }
  } catch (...) {
    account.give_back(size_, kind_);
    throw;
  }
  account.note_peak();
}

Storage::Storage(Stream& stream, size_t size, MemoryKind kind, bool may_wait)
    : device_(stream.device()), kind_(kind), size_(size) {
  if (size == 0) return;
  const bool starts_unwritten =
      device_.kind() == DeviceKind::cpu && kind == MemoryKind::device &&
      checking::has(checking::checks_from_environment(), checking::Check::uninitialized);
  // A foreign stream may be under capture, where the memory would belong to the graph.
  Stream& home = stream.feeds_graph() ? device_.idle_stream() : stream;
  obtain([&] { return (allocation_ = device_.allocate(size, kind, home)) != nullptr; }, may_wait);
  if (starts_unwritten) {
    follows_written_bytes = true;
    backends.mark_unwritten(allocation_, size);
  }
  if (!tracked_ || kind != MemoryKind::device) return;
  home_ = home.shared_from_this();
  if (&home != &stream) {
    home.synchronize();
    return;
  }
  if (home.is_foreign()) home.mark_use();
  log.note(home, allocation_, size, {.writes = true, .is_copy = true});
}

Storage::Storage(Device& device, const kp_cpu_texture& layout, std::shared_ptr<Sampler>& sampler)
    : device_(device), kind_(MemoryKind::device), size_(size_in_bytes(layout)) {
  obtain([&] { return (sampler = device.create_sampler(layout)) != nullptr; }, true);
}

Storage::Storage(Device& device, MemoryKind kind, Foreign foreign)
    : device_(device),
      kind_(kind),
      tracked_(device.is_asynchronous() && !foreign.borrowed),
      foreign_(std::move(foreign)) {}

Storage::~Storage() {
  if (admission_ && tracked_) after_uses([admission = std::move(admission_)] {});
  admission_.reset();
  device_.account().give_back(size_, kind_);
  if (foreign_.release) after_uses(foreign_.release, releases::Code::hosts);
  if (allocation_) free_allocation();
}

void Storage::free_allocation() {
  Device& device = device_;
  if (!tracked_) {
    device.deallocate(allocation_, size_, kind_, device.default_stream());
    return;
  }
  if (home_ && !exposed_ && !home_->is_foreign() && log.has_only(*home_)) {
    device.deallocate(allocation_, size_, kind_, *home_);
    return;
  }
  after_uses([&device, memory = allocation_, size = size_, kind = kind_] {
    device.deallocate(memory, size, kind, device.idle_stream());
  });
}

void Storage::note_write(const Region& region) {
  if (!allocation_ || region.size == 0) return;
  const auto begin = static_cast<size_t>(region.address - allocation_);
  const size_t end = begin + region.size;
  for (size_t old = written_begin_;
       begin < old && !written_begin_.compare_exchange_weak(old, begin);) {
  }
  for (size_t old = written_end_; end > old && !written_end_.compare_exchange_weak(old, end);) {
  }
}

std::pair<size_t, size_t> Storage::written_part(const Region& region) const {
  if (may_be_written_unseen() || is_reached_from_variable_ || region.size == 0)
    return {0, region.size};
  const auto first = static_cast<size_t>(region.address - allocation_);
  const size_t begin = std::clamp(written_begin_.load(), first, first + region.size);
  return {begin - first, std::clamp(written_end_.load(), begin, first + region.size) - first};
}

void Storage::note_reached_from_variable(std::vector<Use> uses) {
  while (!uses.empty()) {
    const Use use = std::move(uses.back());
    uses.pop_back();
    if (use.region && !use.region->storage->is_reached_from_variable_.exchange(true))
      std::ranges::move(use.region->storage->referenced(), std::back_inserter(uses));
  }
}

std::shared_ptr<Event> Storage::end_of_uses() {
  device_.refuse_after_fork();
  const std::scoped_lock guard(lock);
  const auto streams = log.busy_streams();
  if (streams.empty()) return nullptr;
  if (streams.size() == 1 && !streams[0]->is_foreign()) return streams[0]->mark(false);
  const auto joint = device_.create_stream_apart();
  for (Stream* stream : streams) joint->follow_uses(*stream);
  return joint->mark(false);
}

std::vector<Device*> Storage::reachable_from() const {
  std::vector<Device*> devices{&device_};
  for (Device* other : kind_ == MemoryKind::device ? device_.accessors() : gpus_in_use()) {
    if (!other->is_lost()) add_once(devices, other);
  }
  return devices;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only an allocation of a few bytes can fail
void Storage::after_uses(std::function<void()> release, releases::Code code) noexcept {
  std::shared_ptr<Event> end;
  std::vector<Device*> awaited;
  try {
    device_.refuse_after_fork();
    if (tracked_ && exposed_ && !foreign_.release) {
      awaited = devices_of_uses();
    } else {
      end = end_of_uses();
    }
  } catch (const Error& error) {
    // Either a capture bars one of its streams, or after a fault, a fork or a reset, the work will
    // never run.
    if (error.status() == KP_ARGUMENT_ERROR) awaited = devices_of_uses();
  }
  awaited.empty() ? releases::after(std::move(end), std::move(release), code)
                  : releases::after_all(awaited, size_, std::move(release), code);
}

/// Another GPU may copy from it without being a peer.
std::vector<Device*> Storage::devices_of_uses() {
  std::vector<Device*> devices = reachable_from();
  const std::scoped_lock guard(lock);
  for (Stream* stream : log.streams()) add_once(devices, &stream->device());
  return devices;
}

std::vector<Use> Storage::referenced() const {
  const std::scoped_lock guard(references_lock_);
  std::vector<Use> all;
  for (const References& each : references_)
    all.insert(all.end(), each.uses.begin(), each.uses.end());
  return all;
}

void Storage::refer(const std::byte* begin, size_t size, std::span<const Use> uses) {
  std::vector<Use> others(uses.begin(), uses.end());
  std::erase_if(others,
                [this](const Use& use) { return use.region && use.region->storage.get() == this; });
  if (foreign_.library_has_bare_addresses && std::ranges::count(uses, nullptr, &Use::region) > 0)
    *foreign_.library_has_bare_addresses = true;
  if (foreign_.library_has_bare_addresses || is_reached_from_variable_)
    note_reached_from_variable(others);
  std::vector<References> old;  // destroyed outside the lock
  const std::scoped_lock guard(references_lock_);
  old.swap(references_);
  for (References& each : old) {
    if (each.begin < begin || each.begin + each.size > begin + size) {
      references_.push_back(std::move(each));
    }
  }
  if (!others.empty()) references_.push_back({begin, size, std::move(others)});
}

}  // namespace kp
