#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/check/stamp.hpp"
#include "support/spin_lock.hpp"

/// Which threads have used each piece of global memory.
namespace kp::engine {

/// The stamps of 32 granules in a row. Neighbouring threads usually have neighbouring granules, so
/// it holds a progression for as long as it can, and a list only then.
class StampLine {
 public:
  static constexpr uint32_t size = 32;

  StampLine() = default;
  StampLine(const StampLine&) = delete;
  StampLine& operator=(const StampLine&) = delete;
  ~StampLine() { drop_list(); }

  /// A bit for each granule that has a stamp.
  [[nodiscard]] uint32_t mask() const { return mask_; }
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
  void drop_if_listed(const StampRun& run);

 private:
  static constexpr int32_t listed = INT32_MIN;

  [[nodiscard]] bool is_listed() const { return step_ == listed; }
  [[nodiscard]] Stamp* list() const { return std::bit_cast<Stamp*>(first_); }
  /// Makes a list if it cannot.
  void extend_progression(uint32_t index, Stamp stamp);
  void make_list();
  void drop_list();

  Stamp first_ = 0;
  uint32_t mask_ = 0;
  int32_t step_ = 0;
};

/// Its functions are those of a SharedPage.
class GlobalPage {
 public:
  [[nodiscard]] uint32_t shift() const { return shift_; }
  void refine(uint32_t shift) {
    if (shift < shift_) split_granules(shift);
  }
  [[nodiscard]] static uint32_t room_at(uint32_t granule) {
    return StampLine::size - granule % StampLine::size;
  }

  [[nodiscard, gnu::always_inline]] Stamp at(Plane plane, uint32_t granule) const {
    const Lines& lines = planes_[plane];
    return lines.empty() ? 0 : lines[granule / StampLine::size].at(granule % StampLine::size);
  }
  void set(Plane plane, uint32_t granule, Stamp stamp) {
    line_of(plane, granule).set(granule % StampLine::size, stamp);
  }
  [[nodiscard]] bool is_past(Plane plane, const StampRun& run, const Past& past) const {
    if (planes_[plane].empty()) return true;
    const StampLine& line = planes_[plane][run.granule / StampLine::size];
    return line.mask() == 0 || line.is_past(run, past);
  }
  [[nodiscard]] bool is_even(Plane plane, const StampRun& run) const {
    return planes_[plane][run.granule / StampLine::size].is_even(run);
  }
  /// A write comes after the reads there, so it frees the memory that their list takes.
  void set_run(Plane plane, const StampRun& run) {
    line_of(plane, run.granule).set_run(run);
    if (plane == of_writes && !planes_[of_reads].empty())
      line_of(of_reads, run.granule).drop_if_listed(run);
  }
  /// Of the granules that start in that range of bytes.
  void clear(uint32_t begin, uint32_t end);

  UnguardedLock lock;

 private:
  using Lines = std::vector<StampLine>;

  StampLine& line_of(Plane plane, uint32_t granule) {
    if (planes_[plane].empty()) fill_plane(plane);
    return planes_[plane][granule / StampLine::size];
  }
  void fill_plane(Plane plane);
  void split_granules(uint32_t shift);

  uint32_t shift_ = largest_granule_shift;
  std::array<Lines, plane_count> planes_;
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
    GlobalPage& page(uint64_t address);

    std::array<std::atomic<GlobalPage*>, region_size / stamp_page_size> pages{};
  };

  Region& region(uint64_t address);

 private:
  std::mutex mutex_;
  std::map<uint64_t, Region> regions_;
};

}  // namespace kp::engine
