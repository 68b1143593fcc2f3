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

void Ordering::begin_in_full(Storage* busy) {
  captured_ = stream_.is_foreign() && stream_.is_captured();
  // Captured work runs when the other library replays it, which Kernport does not see.
  if (captured_) waits::before_blocking();  // a capture cannot keep a borrowed tensor
  if (captured_ || !stream_.device().is_asynchronous()) {
    held_.release();
    return note_work(uses_);
  }
  if (busy) lock(*busy);
  follow_others();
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
