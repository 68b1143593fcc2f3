#pragma once

#include <boost/noncopyable.hpp>
#include <ranges>
#include <span>

#include "memory/storage.hpp"

namespace kp {

/// Puts one piece of work in order with the other uses of its memory. While this exists, no other
/// thread queues a copy on that memory, nor any work beside a copy. A copy also needs UnseenWork.
class Ordering : boost::noncopyable {
 public:
  /// Makes `stream` wait as needed.
  Ordering(Stream& stream, std::span<const Use> uses) : stream_(stream), uses_(uses) {
    bool repeats = usually(!stream.is_foreign()) && usually(stream.device().is_asynchronous()) &&
                   usually(uses.size() <= times_.size());
    uint64_t** time = times_.data();
    for (const auto& [region, access] : uses) {
      Storage& storage = *region->storage;
      if (usually(storage.is_tracked()) && !try_lock(storage)) [[unlikely]] {
        begin_in_full(&storage);
        return;
      }
      repeats = usually(repeats) && usually(!access.is_copy) && usually(!storage.owners_stream());
      if (rarely(!repeats)) continue;
      *time = storage.log.time_of_repeat(stream, region->address, region->size, access);
      repeats = usually(*time++ != nullptr);
    }
    repeats_ = repeats;
    if (rarely(!repeats)) begin_in_full(nullptr);
  }
  [[gnu::always_inline]] ~Ordering() = default;

  /// After the work has been queued.
  void note_queued() { rarely(captured_) ? tie_to_capture(nullptr) : note(); }
  /// The same for work that runs a library's code, which has shared_from_this().
  template <class Code>
  void note_queued(Code& code) {
    rarely(captured_) ? tie_to_capture(code.shared_from_this()) : note();
  }
  /// After the host has waited for it.
  void note_finished();

 private:
  using Storages = boost::container::small_vector<Storage*, 48>;
  struct Held : Storages {
    [[gnu::always_inline]] ~Held() { release(); }
    [[gnu::always_inline]] void release() {
      for (Storage* storage : *this)
        rarely(shared) ? storage->lock.unlock_shared() : storage->lock.unlock();
      clear();
    }

    bool shared = false;
  };
  class LogGuard;

  /// False if it cannot have the storage alone, and at once.
  bool try_lock(Storage& storage) {
    if (!storage.lock.try_lock()) return holds(storage);
    held_.push_back(&storage);
    return true;
  }
  [[nodiscard]] bool holds(const Storage& storage) const {
    const auto latest_first = std::views::reverse(held_);
    return std::ranges::find(latest_first, &storage) != latest_first.end();
  }
  /// `busy` is one that try_lock has failed for, or null.
  void begin_in_full(Storage* busy);
  void lock(Storage& busy);
  void follow_others();
  void note() {
    if (rarely(!repeats_)) return note_in_full();
    const uint64_t time = stream_.device().now();
    for (uint64_t* each : std::span(times_).first(uses_.size())) *each = time;
  }
  void note_in_full();
  void tie_to_capture(const std::shared_ptr<const void>& code);

  Stream& stream_;
  std::span<const Use> uses_;
  Held held_;
  UseLog::Streams owners_;
  bool captured_ = false;
  bool repeats_ = false;  ///< whether each use has one of `times_`, from UseLog::time_of_repeat
  std::array<uint64_t*, 48> times_;
};

}  // namespace kp
