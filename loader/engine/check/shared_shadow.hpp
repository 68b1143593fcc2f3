#pragma once

#include <vector>

#include "engine/check/stamp.hpp"

namespace kp::engine {

/// The stamps of a page of shared memory. That is small and much used, so each plane is an array.
class SharedPage {
 public:
  /// A granule is 2 to the power of this.
  [[nodiscard]] uint32_t shift() const { return shift_; }
  void refine(uint32_t shift) {
    if (shift < shift_) split_granules(shift);
  }
  /// How many granules a run can span, from this one.
  [[nodiscard]] uint32_t room_at(uint32_t granule) const {
    return (stamp_page_size >> shift_) - granule;
  }

  [[nodiscard]] Stamp at(Plane plane, uint32_t granule) const { return planes_[plane][granule]; }
  void set(Plane plane, uint32_t granule, Stamp stamp) {
    planes_[plane][granule] = stamp;
    used_planes_ |= 1U << plane;
  }
  [[nodiscard]] bool is_past(Plane plane, const StampRun& run, const Past& past) const;
  /// Whether it is known that the run's granules all have stamps, in even steps.
  [[nodiscard]] static bool is_even(Plane /*plane*/, const StampRun& /*run*/) { return false; }
  void set_run(Plane plane, const StampRun& run);
  /// No stamp may be outside that range of bytes.
  void clear(uint32_t begin, uint32_t end);

 private:
  void split_granules(uint32_t shift);

  uint32_t shift_ = lowest_bit(stamp_page_size);  ///< until it has any planes
  uint32_t used_planes_ = 0;
  std::array<std::vector<Stamp>, plane_count> planes_;
};

}  // namespace kp::engine
