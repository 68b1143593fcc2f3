#include "engine/check/shared_shadow.hpp"

#include <algorithm>

namespace kp::engine {

bool SharedPage::is_past(Plane plane, const StampRun& run, const Past& past) const {
  if (((used_planes_ >> plane) & 1U) == 0) return true;
  return with_simd([run, past, stamps = &planes_[plane][run.granule]] {
    uint64_t others = 0;
    for (size_t i = 0; i < run.count; ++i)
      others |= past.holds(stamps[i * run.stride], run.first + i) ? 0 : 1;
    return others == 0;
  });
}

void SharedPage::set_run(Plane plane, const StampRun& run) {
  const auto [granule, count, stride, first] = run;
  Stamp* stamps = &planes_[plane][granule];
  for (size_t i = 0; i < count; ++i) stamps[i * stride] = first + i;
  used_planes_ |= 1U << plane;
}

void SharedPage::clear(uint32_t begin, uint32_t end) {
  each_bit(std::exchange(used_planes_, 0), [&](uint32_t plane) {
    std::fill(planes_[plane].begin() + (begin >> shift_),
              planes_[plane].begin() + ((end - 1) >> shift_) + 1, 0);
  });
}

void SharedPage::split_granules(uint32_t shift) {
  const uint32_t finer = std::exchange(shift_, shift) - shift;
  for (std::vector<Stamp>& stamps : planes_) {
    const std::vector<Stamp> old =
        std::exchange(stamps, std::vector<Stamp>(stamp_page_size >> shift));
    for (size_t at = 0; !old.empty() && at < stamps.size(); ++at) stamps[at] = old[at >> finer];
  }
}

}  // namespace kp::engine
