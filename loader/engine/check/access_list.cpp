#include "engine/check/access_list.hpp"

namespace kp::engine {

/// Whether the addresses only rise within each block.
bool AccessList::are_distinct(const Accesses& all) const {
  return with_simd([&] {
    uint32_t not_rising = 0;
    uint32_t block = all_bits;
    int32_t before = 0;
    each_bit(all.lanes->warps(), [&](uint32_t warp) {
      const int32_t* own = all.indices + size_t{warp} * warp_size;
      const uint32_t bits = (*all.lanes)[warp];
      bool is_first = std::exchange(block, tile_.block_of(warp)) != tile_.block_of(warp);
      if (bits != all_bits) {
        each_bit(bits, [&](uint32_t lane) {
          not_rising |= !std::exchange(is_first, false) && own[lane] <= before ? 1 : 0;
          before = own[lane];
        });
        return;
      }
      not_rising |= !is_first && own[0] <= before ? 1 : 0;
      constexpr size_t half = warp_size / 2;
      for (size_t lane = 0; lane < half; ++lane) {
        not_rising |= static_cast<uint32_t>(own[lane + 1] <= own[lane]) |
                      static_cast<uint32_t>(own[lane + half] <= own[lane + half - 1]);
      }
      before = own[warp_size - 1];
    });
    return not_rising == 0;
  });
}

bool AccessList::try_to_add(const Stamping& job) {
  constexpr size_t most_ranges = 16;
  const Accesses& all = job.all;
  warps_ |= all.lanes->warps();
  bool may_conflict = false;
  Range* joined = nullptr;
  for (Range& own : ranges_) {
    const bool is_alike = own.use == job.use;
    if (own.low < all.high && all.low < own.high)
      may_conflict |= !is_alike || job.use == Stamping::Use::write;
    if (is_alike && ((own.low <= all.high && all.low <= own.high) ||
                     (!joined && ranges_.size() >= most_ranges)))
      joined = &own;
  }
  if (joined) {
    *joined = {std::min(joined->low, all.low), std::max(joined->high, all.high), job.use};
  } else {
    ranges_.push_back({all.low, all.high, job.use});
  }
  const bool has_own_indices = all.vector || all.indices == Addresses::no_indices.data();
  if (may_conflict || !has_own_indices || (job.use == Stamping::Use::write && !are_distinct(all)))
    return false;
  entries_.push_back({all, *all.lanes, job.use, job.stamp});
  if (all.vector) ++all.vector->owners;
  return true;
}

void AccessList::forget(uint32_t warps) {
  std::erase_if(entries_, [&](Entry& own) {
    const bool is_past = (own.lanes.warps() & ~warps) == 0;
    if (is_past) tile_.pool.release(own.all.vector);
    each_bit(is_past ? 0 : warps, [&](uint32_t warp) { own.lanes.set(warp, 0); });
    return is_past;
  });
  warps_ &= ~warps;
  if (warps_ == 0) ranges_.clear();
}

}  // namespace kp::engine
