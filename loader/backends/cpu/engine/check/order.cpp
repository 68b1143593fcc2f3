#include "backends/cpu/engine/check/order.hpp"

#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {
namespace {

/// A clock has keys for whole warps and blocks too.
uint64_t thread_key(uint64_t thread) { return thread * 4; }
uint64_t warp_key(uint64_t thread) { return thread / warp_size * warp_size * 4 + 1; }
uint64_t block_key(uint64_t thread, ThreadNumbers numbers) {
  return (thread - numbers.in_block(thread)) * 4 + 2;
}

}  // namespace

void Order::restart() {
  each_bit(tile_.all.warps(), [&](uint32_t warp) {
    forget_states(warp);
    warps_[warp] = {};
    first_threads_[warp] = numbers_.of(tile_, warp * warp_size);
  });
  std::fill_n(blocks_.begin(), tile_.grid->tile_blocks, BlockState());
  now_ = 1;
  informed_ = at_group_barriers_ = 0;
  is_used_ = has_fenced_ = false;
  block_releases_.clear();
  barriers_.clear();
  last_known_ = {};
}

uint32_t Order::time_in(const Clock& clock, uint64_t other) const {
  return std::max({clock.time_of(thread_key(other)), clock.time_of(warp_key(other)),
                   clock.time_of(block_key(other, numbers_))});
}

bool Order::precedes_rarely(uint64_t other, uint32_t time, uint32_t lane) const {
  const uint32_t warp = lane / warp_size;
  if (!knows_more(warp)) return false;
  if (warps_[warp].has_parts && (other ^ thread(lane)) < warp_size &&
      time < seen_[warp][lane % warp_size][other % warp_size])
    return true;
  const LaneState* own = find_state(lane);
  return time < time_in(blocks_[tile_.block_of(warp)].known, other) ||
         (own && time < time_in(own->known, other));
}

const Order::LaneState* Order::find_state(uint32_t lane) const {
  const WarpState& warp = warps_[lane / warp_size];
  if (warp.has_lane_states) return &lanes_[lane];
  return warp.common ? &*warp.common : nullptr;
}

Order::LaneState& Order::state_of(uint32_t lane) {
  lanes_.resize(max_lanes);
  WarpState& warp = warps_[lane / warp_size];
  if (const auto common = std::exchange(warp.common, std::nullopt))
    std::fill_n(&lanes_[size_t{lane} / warp_size * warp_size], warp_size, *common);
  warp.has_lane_states = true;
  return lanes_[lane];
}

void Order::set_states(uint32_t warp, uint32_t lanes, const LaneState& state) {
  if (lanes == tile_.all[warp]) {
    forget_states(warp);
    warps_[warp].common = state;
  } else {
    each_bit(lanes, [&](uint32_t lane) { state_of(warp * warp_size + lane) = state; });
  }
}

void Order::forget_states(uint32_t warp) {
  if (std::exchange(warps_[warp].has_lane_states, false))
    std::fill_n(&lanes_[size_t{warp} * warp_size], warp_size, LaneState());
  warps_[warp].common.reset();
}

Clock Order::known_to(uint32_t lane) {
  const uint32_t warp = lane / warp_size;
  const WarpState& own = warps_[warp];
  const LaneState* state = find_state(lane);
  const Clock acquired = state ? state->known : Clock();
  const Clock& of_block = blocks_[tile_.block_of(warp)].known;
  // Warps that know no more than their block share one clock.
  const uint32_t owner =
      own.floor > own.block_floor ? warp : lowest_bit(tile_.warps_of(tile_.block_of(warp)));
  if (!last_known_.clock ||
      last_known_.from != std::tie(owner, own.floor, own.block_floor, acquired, of_block)) {
    Clock all(block_key(thread(lane), numbers_), own.block_floor);
    if (own.floor > own.block_floor) all.join({warp_key(thread(lane)), own.floor});
    all.join(of_block);
    all.join(acquired);
    last_known_ = {{owner, own.floor, own.block_floor, acquired, of_block}, all};
  }
  Clock all = last_known_.clock;
  for (uint32_t other = 0; own.has_parts && other < warp_size; ++other) {
    if (const uint32_t time = seen_[warp][lane % warp_size][other]; time > own.floor)
      all.join({thread_key(first_threads_[warp] + other), time});
  }
  return all;
}

Clock Order::fenced_by(uint32_t lane, Scope scope) {
  Clock all = blocks_[tile_.block_of(lane / warp_size)].fenced[scope];
  const LaneState* state = find_state(lane);
  if (!state) return all;
  const Fence& own = state->fences[scope];
  all.join(own.others);
  if (own.time != 0) all.join({thread_key(thread(lane)), own.time});
  return all;
}

/// What these lanes have acquired and fenced, between them.
Order::BlockState Order::pooled(uint32_t warp, uint32_t lanes) {
  BlockState all;
  const LaneState* states = find_state(warp * warp_size);
  if (!states) return all;
  const size_t stride = warps_[warp].has_lane_states ? 1 : 0;
  const LaneState* before = nullptr;
  std::array<uint32_t, 2> least{all_bits, all_bits};
  each_bit(stride == 0 ? 1 : lanes, [&](uint32_t lane) {
    const LaneState& own = states[lane];
    if (!before || own.known != before->known) all.known.join(own.known);
    for (const Scope scope : {block_scope, device_scope}) {
      if (!before || own.fences[scope].others != before->fences[scope].others)
        all.fenced[scope].join(own.fences[scope].others);
      least[scope] = std::min(least[scope], own.fences[scope].time);
    }
    before = &own;
  });
  for (const Scope scope : {block_scope, device_scope}) {
    const uint32_t of_warp = lanes == tile_.all[warp] ? least[scope] : 0;
    if (of_warp != 0) all.fenced[scope].join({warp_key(first_threads_[warp]), of_warp});
    each_bit(stride == 0 && of_warp != 0 ? 0 : lanes, [&](uint32_t lane) {
      if (const uint32_t time = states[lane * stride].fences[scope].time; time > of_warp)
        all.fenced[scope].join({thread_key(first_threads_[warp] + lane), time});
    });
  }
  return all;
}

void Order::sync_block(uint32_t block) {
  const uint32_t floor = tick();
  BlockState& state = blocks_[block];
  const uint32_t warps = tile_.warps_of(block);
  // Where all have fenced at once, one key stands for them.
  const std::optional<LaneState>& first = warps_[lowest_bit(warps)].common;
  bool are_alike = first.has_value();
  each_bit(are_alike ? warps : 0,
           [&](uint32_t warp) { are_alike &= warps_[warp].common == first; });
  for (const Scope scope : {block_scope, device_scope}) {
    if (!are_alike) break;
    const auto& [others, time] = first->fences[scope];
    state.known.join(first->known);
    state.fenced[scope].join(others);
    if (time != 0)
      state.fenced[scope].join({block_key(first_threads_[lowest_bit(warps)], numbers_), time});
  }
  each_bit(warps, [&](uint32_t warp) {
    if (!are_alike && find_state(warp * warp_size)) {
      const BlockState own = pooled(warp, tile_.all[warp]);
      state.known.join(own.known);
      for (const Scope scope : {block_scope, device_scope})
        state.fenced[scope].join(own.fenced[scope]);
    }
    forget_states(warp);
    warps_[warp] = {floor, floor};
  });
  informed_ = state.known ? informed_ | tile_.warps_of(block) : informed_ & ~tile_.warps_of(block);
}

void Order::sync_warp(uint32_t warp, uint32_t lanes) {
  const uint32_t time = tick();
  WarpState& state = warps_[warp];
  if (find_state(warp * warp_size)) set_states(warp, lanes, pooled(warp, lanes).for_a_lane());
  if (lanes == tile_.all[warp]) {
    state.floor = time;
    state.has_parts = false;
    return;
  }
  seen_.resize(max_warps);
  Seen& seen = seen_[warp];
  if (!std::exchange(state.has_parts, true)) seen = {};
  informed_ |= 1U << warp;
  std::array<uint32_t, warp_size> latest{};
  each_bit(lanes, [&](uint32_t lane) {
    for (uint32_t other = 0; other < warp_size; ++other)
      latest[other] = std::max(latest[other], seen[lane][other]);
    latest[lane] = time;
  });
  each_bit(lanes, [&](uint32_t lane) { seen[lane] = latest; });
}

void Order::arrive(uint32_t warp, uint32_t barrier) {
  const BlockState own = pooled(warp, tile_.all[warp]);
  BlockState& all = barriers_[barrier];
  all.known.join(own.known);
  all.known.join({warp_key(first_threads_[warp]), tick()});
  for (const Scope scope : {block_scope, device_scope}) all.fenced[scope].join(own.fenced[scope]);
}

void Order::pass(uint32_t barrier, uint32_t warps) {
  const BlockState all = std::exchange(barriers_[barrier], {});
  informed_ |= warps;
  each_bit(warps, [&](uint32_t warp) {
    warps_[warp].floor = tick();
    set_states(warp, tile_.live[warp], all.for_a_lane());
  });
}

void Order::fence(const LaneMask& lanes, bool is_block_scoped) {
  const uint32_t time = tick();
  has_fenced_ = true;
  const auto after_fence = [&](uint32_t lane) {
    const LaneState* before = find_state(lane);
    LaneState state = before ? *before : LaneState();
    state.fences[block_scope] = {known_to(lane), time};
    if (!is_block_scoped) state.fences[device_scope] = state.fences[block_scope];
    return state;
  };
  each_bit(lanes.warps(), [&](uint32_t warp) {
    const uint32_t first = warp * warp_size;
    if (warps_[warp].has_lane_states || warps_[warp].has_parts) {
      each_bit(lanes[warp],
               [&](uint32_t lane) { state_of(first + lane) = after_fence(first + lane); });
    } else {
      set_states(warp, lanes[warp], after_fence(first));
    }
  });
}

bool Order::release(uint32_t lane, uint64_t address, const Site& site) {
  const bool stays_in_block = site.is_block_scoped || address >= shared_window;
  std::array<Clock, 2> clocks;
  if (site.releases) {
    Clock& all = clocks[stays_in_block ? block_scope : device_scope];
    all = known_to(lane);
    all.join({thread_key(thread(lane)), tick()});
  } else {
    if (stays_in_block || tile_.grid->code.instruments->has_block_scope)
      clocks[block_scope] = fenced_by(lane, block_scope);
    if (!stays_in_block) clocks[device_scope] = fenced_by(lane, device_scope);
  }
  if (const auto barrier = GroupBarrier::at(tile_, lane, address)) {
    write_group_barrier(lane, *barrier, clocks[block_scope]);
    return true;
  }
  uint32_t* phase_word = phase_word_of(tile_, site, lane, address);
  const auto add = [&](Released& word, Scope scope) {
    phase_word || site.warp ? word.arrive(clocks[scope], phase_word) : word.add(clocks[scope]);
  };
  if (clocks[block_scope]) add(in_block(lane, address), block_scope);
  if (clocks[device_scope])
    releases_.change(address, [&](Released& word) { add(word, device_scope); });
  return phase_word != nullptr;
}

void Order::complete_phase(uint32_t lane, uint64_t address) {
  in_block(lane, address).complete_phase();
}

void Order::learn(uint32_t lane, const Clock& clock) {
  if (!clock) return;
  state_of(lane).known.join(clock);
  informed_ |= 1U << (lane / warp_size);
}

void Order::acquire(uint32_t lane, uint64_t address) {
  if (!block_releases_.empty()) {
    if (const auto barrier = GroupBarrier::at(tile_, lane, address))
      return read_group_barrier(lane, *barrier);
    const auto found = block_releases_.find({tile_.block_of(lane / warp_size), address});
    if (found != block_releases_.end()) learn(lane, found->second.passed_on());
  }
  if (address < shared_window) learn(lane, releases_.at(address));
}

/// All of the last warp to arrive may use what the others have left, before it lets them go.
void Order::write_group_barrier(uint32_t lane, const GroupBarrier& barrier, const Clock& clock) {
  Released& group = in_block(lane, barrier.key);
  const uint32_t warp = lane / warp_size;
  const uint32_t warp_bit = 1U << warp;
  group.arrive(clock);
  each_bit(tile_.all[warp], [&](uint32_t own) { learn(warp * warp_size + own, group.arrivals()); });
  if (barrier.has_own_bit) group.complete_phase();
  at_group_barriers_ =
      barrier.has_own_bit ? at_group_barriers_ & ~warp_bit : at_group_barriers_ | warp_bit;
}

/// A warp that has not arrived is in a shuffle, and waits for its source's arrival.
void Order::read_group_barrier(uint32_t lane, const GroupBarrier& barrier) {
  Released& group = in_block(lane, barrier.key);
  const uint32_t warp = lane / warp_size;
  learn(lane, ((at_group_barriers_ >> warp) & 1U) != 0 ? group.passed_on() : group.arrivals());
  const bool is_last_lane = (tile_.active[warp] >> (lane % warp_size)) == 1;
  if (is_last_lane && !barrier.has_own_bit) at_group_barriers_ &= ~(1U << warp);
}

}  // namespace kp::engine
