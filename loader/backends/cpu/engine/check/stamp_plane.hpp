#pragma once

#include <atomic>
#include <boost/noncopyable.hpp>

#include "backends/cpu/engine/check/stamp.hpp"

/// Compact forms for the stamps of global memory.
namespace kp::engine {

/// The stamps of 32 slots in a row. Neighbouring threads usually have neighbouring slots, so
/// it holds a progression for as long as it can, and a list only then.
class StampLine : boost::noncopyable {
 public:
  static constexpr uint32_t size = 32;

  ~StampLine() { drop_list(); }

  /// A bit for each slot that has a stamp.
  [[nodiscard]] uint32_t mask() const { return mask_; }
  [[nodiscard]] bool is_listed() const { return step_ == listed; }
  /// 0 if it has none.
  [[nodiscard]] Stamp at(uint32_t index) const {
    if (((mask_ >> index) & 1U) == 0) return 0;
    return is_listed() ? list()[index] : first_ + static_cast<Stamp>(int64_t{step_} * index);
  }

  [[nodiscard]] bool is_past(const StampRun& run, const Past& past) const;
  [[nodiscard]] bool is_even(const StampRun& run) const;

  void set(uint32_t index, Stamp stamp) {
    if (!is_listed()) extend_progression(index, stamp);
    if (is_listed()) list()[index] = stamp;
    mask_ |= 1U << index;
  }
  void set_run(const StampRun& run);

 private:
  static constexpr int32_t listed = INT32_MIN;

  [[nodiscard]] Stamp* list() const { return std::bit_cast<Stamp*>(first_); }
  /// Makes a list if it cannot.
  void extend_progression(uint32_t index, Stamp stamp);
  void make_list();
  void drop_list();

  Stamp first_ = 0;
  uint32_t mask_ = 0;
  int32_t step_ = 0;
};

/// One plane of a page. It is empty at first, then has lines, and becomes a plain array once too
/// many of those are lists.
class StampPlane {
 public:
  struct Room {
    uint32_t lines;
    uint32_t lists;
  };

  ~StampPlane();
  void swap(StampPlane& other) noexcept;

  [[nodiscard]] bool empty() const { return !lines_ && !array(); }
  [[nodiscard, gnu::always_inline]] Stamp at(uint32_t slot) const {
    if (const Stamp* stamps = array()) return stamps[slot];
    return lines_ ? lines_[slot / StampLine::size].at(slot % StampLine::size) : 0;
  }
  [[nodiscard]] bool is_past(const StampRun& run, const Past& past) const {
    if (const Stamp* stamps = array()) return are_past(stamps, run, past);
    if (!lines_) return true;
    const StampLine& line = lines_[run.slot / StampLine::size];
    return line.mask() == 0 || line.is_past(run, past);
  }
  [[nodiscard]] bool is_even(const StampRun& run) const {
    return lines_ && lines_[run.slot / StampLine::size].is_even(run);
  }
  [[gnu::always_inline]] void set(uint32_t slot, Stamp stamp, Room room) {
    if (Stamp* stamps = array()) {
      stamps[slot] = stamp;
    } else {
      change_line(slot, room, [=](StampLine& line) { line.set(slot % line.size, stamp); });
    }
  }
  void set_run(const StampRun& run, Room room) {
    if (Stamp* stamps = array()) {
      put_run(stamps, run);
    } else {
      change_line(run.slot, room, [&](StampLine& line) { line.set_run(run); });
    }
  }

  /// Null unless it is a plain array. Without the page's lock it is good only for a prefetch.
  [[nodiscard]] Stamp* array() const { return array_.load(std::memory_order_relaxed); }

 private:
  template <class Change>
  void change_line(uint32_t slot, Room room, Change change) {
    if (!lines_) lines_ = new StampLine[room.lines];
    StampLine& line = lines_[slot / StampLine::size];
    const bool was_listed = line.is_listed();
    change(line);
    if (line.is_listed() && !was_listed) flatten_if_full(room);
  }
  void flatten_if_full(Room room);

  StampLine* lines_ = nullptr;
  std::atomic<Stamp*> array_{nullptr};
};

}  // namespace kp::engine
