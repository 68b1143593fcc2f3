#include "memory/ordering.hpp"

#include <boost/noncopyable.hpp>

#include "device/waits.hpp"
#include "memory/written.hpp"
#include "support/error.hpp"

namespace kp {

/// Keeps other launches that share the storages out of their logs.
class Ordering::LogGuard : boost::noncopyable {
 public:
  explicit LogGuard(const Held& held) : storages_(held.data(), held.shared ? held.size() : 0) {
    for (Storage* storage : storages_) storage->lock.log.lock();
  }
  ~LogGuard() {
    for (Storage* storage : storages_) storage->lock.log.unlock();
  }

 private:
  std::span<Storage* const> storages_;
};

[[gnu::hot, gnu::flatten]] Ordering::Ordering(Stream& stream, std::span<const Use> uses)
    : stream_(stream), uses_(uses), captured_(stream.is_foreign() && stream.is_captured()) {
  // Captured work runs when the other library replays it, which Kernport does not see.
  if (captured_) waits::before_blocking();  // a capture cannot keep an Exchange's arrays
  if (captured_ || !stream.device().is_asynchronous()) {
    note_work(uses);
    return;
  }
  repeats_ = !stream.is_foreign();
  for (const auto& [region, access] : uses) {
    Storage& storage = *region->storage;
    if (storage.is_tracked() && !try_lock(storage)) {
      repeats_ = false;
      lock(storage);
      break;
    }
    repeats_ = repeats_ && !access.is_copy && storage.is_tracked() && !storage.owners_stream() &&
               storage.log.ends_with(stream, region->address, region->size, access);
  }
  if (!repeats_) follow_others();
}

[[gnu::always_inline]] inline bool Ordering::try_lock(Storage& storage) {
  if (storage.lock.crowded.load(std::memory_order_relaxed) || !storage.lock.try_lock())
    return holds(storage);
  held_.push_back(&storage);
  return true;
}

[[gnu::hot, gnu::noinline]] bool Ordering::holds(const Storage& storage) const {
  return std::ranges::find(held_, &storage) != held_.end();
}

/// In one order for all threads, so that none waits for another that waits for it.
[[gnu::noinline]] void Ordering::lock(Storage& busy) {
  stream_.device().refuse_after_fork();
  held_.release();
  held_.shared = std::ranges::none_of(uses_, [](const Use& use) { return use.access.is_copy; });
  if (held_.shared && !busy.lock.crowded) busy.lock.crowded = true;
  Storages all;
  for (const Use& use : uses_) {
    if (use.region->storage->is_tracked()) all.push_back(use.region->storage.get());
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  held_.reserve(all.size());
  for (Storage* storage : all) {
    if (!held_.shared) {
      storage->lock.lock();
    } else if (!storage->lock.try_lock_shared()) {
      waits::before_blocking();
      spin_until([storage] { return storage->lock.try_lock_shared(); });
    }
    held_.push_back(storage);
  }
}

[[gnu::noinline]] void Ordering::follow_others() {
  note_work(uses_);
  const LogGuard guard(held_);
  UseLog::Streams earlier;
  for (const auto& [region, access] : uses_) {
    const Storage& storage = *region->storage;
    Stream* owner = storage.owners_stream();
    if (owner && owner != &stream_) {
      if (owner->is_captured()) {
        fail(KP_ARGUMENT_ERROR,
             "an array's stream is being captured, and work on another stream would be left out. "
             "Use that one.");
      }
      add_once(owners_, owner);
    }
    if (!storage.is_tracked()) continue;
    storage.log.find_conflicts(stream_, region->address, region->size, access, earlier);
  }
  for (Stream* other : earlier) stream_.follow_uses(*other);
  for (Stream* owner : owners_) stream_.follow(*owner);
}

[[gnu::hot]] void Ordering::note() {
  if (!repeats_) return note_in_full();
  const uint64_t time = stream_.device().now();
  for (Storage* storage : held_) storage->log.renew(time);
}

[[gnu::noinline]] void Ordering::note_in_full() {
  if (!held_.empty()) {
    if (stream_.is_foreign()) stream_.mark_use();
    const LogGuard guard(held_);
    for (const auto& [region, access] : uses_) {
      Storage& storage = *region->storage;
      if (storage.is_tracked()) storage.log.note(stream_, region->address, region->size, access);
    }
  }
  for (Stream* owner : owners_) owner->follow(stream_);
}

void Ordering::note_finished() {
  if (held_.empty()) return;
  for (const auto& [region, access] : uses_) {
    Storage& storage = *region->storage;
    if (storage.is_tracked()) storage.log.note_finished(region->address, region->size, access);
  }
}

void Ordering::tie_to_capture(const std::shared_ptr<const void>& code) {
  auto kept = std::make_shared<std::vector<std::shared_ptr<const void>>>(1, code);
  for (const Use& use : uses_) {
    use.region->storage->expose();
    kept->push_back(use.region->shared_from_this());
  }
  stream_.keep_for_capture(kept);
}

}  // namespace kp
