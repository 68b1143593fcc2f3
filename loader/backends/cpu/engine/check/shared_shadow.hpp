#pragma once

#include <vector>

#include "backends/cpu/engine/check/stamp.hpp"

namespace kp::engine {

/// The stamps of a page of shared memory. That is small and much used, so each plane is an array.
class SharedPage {
 public:
  /// A granule is 2 to the power of this.
  [[nodiscard]] uint32_t shift() const { return shift_; }
  void refine(uint32_t shift) {
    if (shift < shift_) split_granules(shift);
  }
  [[nodiscard]] static uint32_t slot_of(uint32_t granule) { return granule; }
  /// The slots of as much of a run, which is given in granules, as can be taken at once.
  [[nodiscard]] StampRun place(StampRun run) const {
    const uint32_t room = (stamp_page_size >> shift_) - run.slot;
    run.count = std::min(run.count, run.stride == 1 ? room : (room - 1) / run.stride + 1);
    return run;
  }

  [[nodiscard]] Stamp at(Plane plane, uint32_t slot) const { return planes_[plane][slot]; }
  void set(Plane plane, uint32_t slot, Stamp stamp) {
    planes_[plane][slot] = stamp;
    used_planes_ |= 1U << plane;
  }
  [[nodiscard]] bool is_past(Plane plane, const StampRun& run, const Past& past) const {
    return ((used_planes_ >> plane) & 1U) == 0 || are_past(planes_[plane].data(), run, past);
  }
  /// Whether it is known that the run's slots all have stamps, in even steps.
  [[nodiscard]] static bool is_even(Plane /*plane*/, const StampRun& /*run*/) { return false; }
  void set_run(Plane plane, const StampRun& run) {
    put_run(planes_[plane].data(), run);
    used_planes_ |= 1U << plane;
  }
  /// No stamp may be outside that range of bytes.
  void clear(uint32_t begin, uint32_t end);

 private:
  void split_granules(uint32_t shift);

  uint32_t shift_ = lowest_bit(stamp_page_size);  ///< until it has any planes
  uint32_t used_planes_ = 0;
  std::array<std::vector<Stamp>, plane_count> planes_;
};

}  // namespace kp::engine
