#pragma once

#include <array>
#include <atomic>
#include <boost/noncopyable.hpp>
#include <map>
#include <memory>
#include <mutex>

#include "backends/cpu/engine/check/stamp_plane.hpp"
#include "backends/cpu/engine/simd.hpp"
#include "support/spin_lock.hpp"

/// Which threads have used each piece of global memory.
namespace kp::engine {

/// Its functions are those of a SharedPage. In an array of structs, a warp's granules are a struct
/// apart. A page that is first used so gives each field a row of slots, where they are neighbours.
class alignas(64) GlobalPage {
 public:
  [[nodiscard]] uint32_t shift() const { return layout_.shift; }
  void refine(uint32_t shift) {
    if (shift < layout_.shift) rearrange(shift);
  }
  [[nodiscard]] uint32_t slot_of(uint32_t granule) const { return layout_.slot_of(granule); }
  /// As much of a run, which is given in granules, as one line has.
  StampRun place(const StampRun& run) {
    if (run.stride != 1 || layout_.fields != 1) return place_strided(run);
    const uint32_t room = StampLine::size - run.slot % StampLine::size;
    return {run.slot, std::min(run.count, room), 1, run.first};
  }

  [[nodiscard, gnu::always_inline]] Stamp at(Plane plane, uint32_t slot) const {
    return planes_[plane].at(slot);
  }
  [[gnu::always_inline]] void set(Plane plane, uint32_t slot, Stamp stamp) {
    planes_[plane].set(slot, stamp, room());
  }
  [[nodiscard]] bool is_past(Plane plane, const StampRun& run, const Past& past) const {
    return planes_[plane].is_past(run, past);
  }
  [[nodiscard]] bool is_even(Plane plane, const StampRun& run) const {
    return planes_[plane].is_even(run);
  }
  void set_run(Plane plane, const StampRun& run) { planes_[plane].set_run(run, room()); }
  /// Of the granules that start in that range of bytes.
  void clear(uint32_t begin, uint32_t end);
  /// These two need no lock.
  void prefetch() const {
    prefetch_to_write(&lock);
    __builtin_prefetch(&planes_.back());
  }
  void prefetch_stamps(uint32_t slot) const {
    for (const StampPlane& plane : planes_) {
      if (const Stamp* stamps = plane.array()) prefetch_to_write(stamps + slot);
    }
  }

  UnguardedLock lock;
  bool is_scattered = false;  ///< whether accesses that lie far apart have come here

 private:
  struct Layout {
    Layout(uint32_t granule_shift, uint32_t field_count)
        : shift(static_cast<uint8_t>(granule_shift)),
          fields(static_cast<uint8_t>(field_count)),
          row_lines(static_cast<uint16_t>((granules() - 1) / (fields * StampLine::size) + 1)) {}
    [[nodiscard]] uint32_t granules() const { return stamp_page_size >> shift; }
    [[nodiscard]] uint32_t line_count() const { return uint32_t{fields} * row_lines; }
    [[nodiscard]] uint32_t slot_of(uint32_t granule) const {
      if (fields == 1) return granule;
      return granule % fields * row_lines * StampLine::size + granule / fields;
    }

    uint8_t shift;
    uint8_t fields;
    uint16_t row_lines;
  };

  /// An array takes at most twice the memory of the lists, but scattered stamps soon need one.
  [[nodiscard]] StampPlane::Room room() const {
    return {layout_.line_count(), layout_.line_count() / (is_scattered ? 32 : 2)};
  }
  StampRun place_strided(const StampRun& run);
  /// Into one row, of granules of that size.
  void rearrange(uint32_t shift);

  Layout layout_{largest_granule_shift, 1};
  std::array<StampPlane, plane_count> planes_;
};

/// The pages of global memory, for one launch. Any thread may use it.
class GlobalShadow {
 public:
  static constexpr uint64_t region_size = uint64_t{1} << 22U;

  class Region : boost::noncopyable {
   public:
    ~Region();

    GlobalPage& page(uint64_t address) {
      const uint64_t index = address % region_size / stamp_page_size;
      std::atomic<Group*>& place = groups_[index / group_size];
      Group* known = place.load(std::memory_order_acquire);
      return (known ? *known : add_group(place))[index % group_size];
    }

   private:
    /// Pages are made in groups, so that they take few entries of the TLB.
    static constexpr size_t group_size = 64;
    using Group = std::array<GlobalPage, group_size>;

    static Group& add_group(std::atomic<Group*>& place);

    std::array<std::atomic<Group*>, region_size / stamp_page_size / group_size> groups_{};
  };

  Region& region(uint64_t address);

 private:
  std::mutex mutex_;
  std::map<uint64_t, Region> regions_;
};

}  // namespace kp::engine
