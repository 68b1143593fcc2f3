#include "backends/cpu/engine/check/shared_shadow.hpp"

#include <algorithm>

namespace kp::engine {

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
