#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "support/spin_lock.hpp"

/// Which threads have used each piece of memory.
namespace kp::engine {

/// An access: from the top, its time, its kind, its place and its thread. Never 0.
using Stamp = uint64_t;

/// The stamps of 32 granules in a row. Neighbouring threads usually have neighbouring granules, so
/// it holds a progression for as long as it can, and a list only then.
class StampLine {
 public:
  static constexpr uint32_t size = 32;

  StampLine() = default;
  StampLine(const StampLine&) = delete;
  StampLine& operator=(const StampLine&) = delete;
  ~StampLine() { clear(); }

  /// A bit for each granule that has a stamp.
  [[nodiscard]] uint32_t mask() const { return mask_; }
  [[nodiscard]] bool is_listed() const { return step_ == listed; }
  /// Of a progression.
  [[nodiscard]] int32_t step() const { return step_; }
  /// 0 if it has none.
  [[nodiscard]] Stamp at(uint32_t index) const {
    if (((mask_ >> index) & 1U) == 0) return 0;
    return is_listed() ? list()[index] : first_ + static_cast<Stamp>(int64_t{step_} * index);
  }

  void set(uint32_t index, Stamp stamp);
  /// Gives each granule of the mask `first` plus its index.
  void set_run(uint32_t mask, Stamp first);
  void clear();

 private:
  static constexpr int32_t listed = INT32_MIN;

  [[nodiscard]] Stamp* list() const { return std::bit_cast<Stamp*>(first_); }
  void make_list();

  Stamp first_ = 0;
  uint32_t mask_ = 0;
  int32_t step_ = 0;
};

/// The stamps of 4 KiB. A granule is as large as the smallest access so far.
class StampPage {
 public:
  static constexpr uint32_t size = 4096;
  static constexpr uint32_t largest_shift = 4;

  /// Accesses that do not race among themselves keep two stamps, as far apart as they come. Then
  /// any other thread is at least as far from one of the two as from the rest.
  enum Plane : uint8_t { writes, reads, other_reads, atomics, other_atomics, planes };

  /// A granule is 2 to the power of this.
  [[nodiscard]] uint32_t shift() const { return shift_; }
  void refine(uint32_t shift);
  /// Null if the plane is empty.
  [[nodiscard]] const StampLine* find(Plane plane, uint32_t line) const {
    return planes_[plane].empty() ? nullptr : &planes_[plane][line];
  }
  [[nodiscard]] Stamp at(Plane plane, uint32_t granule) const {
    const StampLine* line = find(plane, granule / StampLine::size);
    return line ? line->at(granule % StampLine::size) : 0;
  }
  StampLine& line(Plane plane, uint32_t line) {
    if (planes_[plane].empty()) planes_[plane] = Lines((size >> shift_) / StampLine::size);
    return planes_[plane][line];
  }
  void set(Plane plane, uint32_t granule, Stamp stamp) {
    line(plane, granule / StampLine::size).set(granule % StampLine::size, stamp);
  }
  void clear();
  /// Of the granules that start in that range of bytes.
  void clear(uint32_t begin, uint32_t end);

  UnguardedLock lock;

 private:
  using Lines = std::vector<StampLine>;

  uint32_t shift_ = largest_shift;
  std::array<Lines, planes> planes_;
};

/// The pages of global memory, for one launch. Any thread may use it.
class GlobalShadow {
 public:
  static constexpr uint64_t region_size = uint64_t{1} << 22U;

  struct Region {
    Region() = default;
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    ~Region();
    StampPage& page(uint64_t address);

    std::array<std::atomic<StampPage*>, region_size / StampPage::size> pages{};
  };

  Region& region(uint64_t address);

 private:
  std::mutex mutex_;
  std::map<uint64_t, Region> regions_;
};

}  // namespace kp::engine
