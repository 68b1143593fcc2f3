#include "backends/cpu/engine/check/access_list.hpp"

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

Stamping::Uses AccessList::rivals_of(const Stamping& job, bool are_stamped) const {
  Stamping::Uses uses;
  for (const Range& own : ranges_[are_stamped ? 1 : 0]) {
    if (own.low < job.all.high && job.all.low < own.high) uses.set(static_cast<size_t>(own.use));
  }
  return uses & Stamping::rivals_of(job.use);
}

void AccessList::add_range(const Range& range, bool is_stamped) {
  constexpr size_t most_ranges = 16;
  std::vector<Range>& all = ranges_[is_stamped ? 1 : 0];
  const auto joined = std::ranges::find_if(all, [&](const Range& own) {
    return own.use == range.use &&
           ((own.low <= range.high && range.low <= own.high) || all.size() >= most_ranges);
  });
  if (joined == all.end()) {
    all.push_back(range);
  } else {
    *joined = {std::min(joined->low, range.low), std::max(joined->high, range.high), range.use};
  }
}

bool AccessList::try_to_add(const Stamping& job) {
  const Accesses& all = job.all;
  const bool can_wait = job.use != Stamping::Use::write || (job.rivals.none() && are_distinct(all));
  warps_ |= all.lanes->warps();
  add_range({all.low, all.high, job.use}, !can_wait);
  if (!can_wait) return false;
  entries_.push_back({{tile_.pool, all}, job.use, job.stamp});
  return true;
}

void AccessList::forget(uint32_t warps) {
  std::erase_if(entries_, [&](Entry& own) {
    LaneMask& lanes = own.accesses.lanes;
    const bool is_past = (lanes.warps() & ~warps) == 0;
    each_bit(is_past ? 0 : warps, [&](uint32_t warp) { lanes.set(warp, 0); });
    return is_past;
  });
  warps_ &= ~warps;
  if (warps_ == 0) std::ranges::for_each(ranges_, &std::vector<Range>::clear);
}

}  // namespace kp::engine
