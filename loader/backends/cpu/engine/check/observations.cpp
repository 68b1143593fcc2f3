#include "backends/cpu/engine/check/observations.hpp"

namespace kp::engine {

void Observations::note(const Accesses& all) {
  constexpr size_t most_steps = 64;
  if (steps_.empty() && !all.site->acquires) return;
  // A thread that spins must not push out the others.
  const auto earlier = std::ranges::find_if(steps_, [&](const Entry& entry) {
    const Accesses own = entry.accesses.get();
    return own.site == all.site && own.scale == 0 && all.scale == 0 && own.base == all.base &&
           own.lanes->is_within(*all.lanes);
  });
  if (earlier != steps_.end()) steps_.erase(earlier);
  if (steps_.size() == most_steps) steps_.pop_back();
  steps_.push_front({{tile_.pool, all}, order_.stamp_time()});
}

bool Observations::has_seen_last(const Accesses& all, uint32_t lane) const {
  const uint64_t address = all.address(lane);
  for (const auto& [accesses, time] : steps_) {
    const Accesses own = accesses.get();
    if (own.origin->space != all.origin->space || address < own.low || address >= own.high)
      continue;
    const uint32_t warps =
        all.is_shared() ? tile_.warps_of(tile_.block_of(lane / warp_size)) : all_bits;
    // Lanes take their turns at an atomic in rising order.
    for (uint32_t other = warp_size * std::bit_width(own.lanes->warps() & warps);
         other-- > lowest_bit(warps) * warp_size;) {
      if (!own.lanes->has(other) || address - own.address(other) >= own.size) continue;
      if (own.site->acquires && order_.precedes(order_.thread(other), time, lane)) return true;
      if (own.writes) return false;
    }
  }
  return false;
}

}  // namespace kp::engine
