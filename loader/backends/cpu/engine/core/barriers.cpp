#include "backends/cpu/engine/core/barriers.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine {

void Barriers::restart() {
  if (are_idle()) return;
  barriers_.fill({});
  arriving_ = voted_ = {};
  open_ = 0;
}

void Barriers::arrive(Tile& tile, const Step& step) {
  const bool waits = static_cast<steps::Arrival>(step.number) != steps::Arrival::arrive;
  const Registers::Spread vote(tile, tile.slots[step.slots[2]], Width::predicate);
  each_bit(tile.active.warps(), [&](uint32_t warp) {
    const uint32_t lanes = tile.active[warp];
    const uint32_t lane = warp * warp_size + lowest_bit(lanes);
    const uint64_t number = Registers::in_lane(tile.slots[step.slots[0]], Width::narrow, lane);
    const uint64_t threads = Registers::in_lane(tile.slots[step.slots[1]], Width::narrow, lane);
    if (number >= per_block || threads % warp_size != 0) {
      throw ThreadFault{
          lane, Fault::Kind::trap,
          fmt::format("it names barrier {} for {} threads. There are {}, and they count warps",
                      number, threads, per_block)};
    }
    WarpState& state = warps_[warp];
    const auto index = static_cast<uint32_t>(number) + tile.block_of(warp) * per_block;
    if (arriving_[warp] != 0 && state.barrier != index) {
      throw ThreadFault{lane, Fault::Kind::deadlock,
                        "other lanes of its warp wait at another barrier, which is a deadlock"};
    }
    state = {index, static_cast<uint32_t>(threads / warp_size), waits, state.result};
    arriving_.add(warp, lanes);
    voted_.add(warp, lanes & vote.bits_of_warp(warp));
    if (waits) tile.blocked.add(warp, lanes);
    count_in(tile, warp);
  });
}

bool Barriers::count_in(Tile& tile, uint32_t warp) {
  if ((tile.live[warp] & ~arriving_[warp]) != 0) return false;
  const WarpState& state = warps_[warp];
  Barrier& barrier = barriers_[state.barrier];
  if (barrier.arrivals++ == 0) ++open_;
  barrier.expected = state.expected;
  if (tile.observer && state.expected != 0) tile.observer->arrived(warp, state.barrier);
  if (state.waits) barrier.waiting |= 1U << warp;
  barrier.votes.yes += static_cast<uint32_t>(std::popcount(voted_[warp]));
  barrier.votes.no += static_cast<uint32_t>(std::popcount(arriving_[warp] & ~voted_[warp]));
  arriving_.set(warp, 0);
  voted_.set(warp, 0);
  return complete_if_full(tile, state.barrier);
}

bool Barriers::complete_if_full(Tile& tile, uint32_t index) {
  Barrier& barrier = barriers_[index];
  const uint32_t live = tile.live.warps() & tile.warps_of(index / per_block);
  // Nothing is left to wait for once every warp that has not ended waits here.
  const bool full = (barrier.expected != 0 && barrier.arrivals >= barrier.expected) ||
                    ((live & ~barrier.waiting) == 0 &&
                     (barrier.expected == 0 || barrier.expected == tile.block_warps));
  if (!full) return false;
  if (tile.observer) tile.observer->passed(index / per_block, index, barrier.waiting);
  each_bit(barrier.waiting, [&](uint32_t warp) {
    tile.blocked.set(warp, 0);
    warps_[warp].result = barrier.votes;
  });
  barrier = {};
  --open_;
  return true;
}

bool Barriers::settle(Tile& tile) {
  bool any = false;
  each_bit(arriving_.warps(), [&](uint32_t warp) { any |= count_in(tile, warp); });
  for (uint32_t index = 0; open_ > 0 && index < tile.blocks * per_block; ++index) {
    if (barriers_[index].arrivals > 0) any |= complete_if_full(tile, index);
  }
  return any;
}

const Step* steps::barrier(Tile& tile, const Step* step) {
  const auto is_zero = [&](uint32_t slot) { return tile.slots[slot] == Register(); };
  if (static_cast<Arrival>(step->number) == Arrival::wait && is_zero(step->slots[0]) &&
      is_zero(step->slots[1]) && tile.barriers.are_idle() &&
      (tile.mask_id == 0 || tile.live.is_within(tile.active))) {
    if (tile.observer) tile.observer->all_passed();
    return step + 1;
  }
  tile.barriers.arrive(tile, *step);
  tile.park(step + 1, tile.active);
  return Tile::nowhere();
}

const Step* steps::barrier_votes(Tile& tile, const Step* step) {
  for (const bool yes : {true, false}) {
    const auto count = [&](uint32_t warp) {
      return yes ? tile.barriers.votes(warp).yes : tile.barriers.votes(warp).no;
    };
    Register votes{count(lowest_bit(tile.active.warps()))};
    bool same = true;
    each_bit(tile.active.warps(), [&](uint32_t warp) { same &= count(warp) == votes.base; });
    if (!same) {
      votes = Registers::plain(tile.pool.take(false));
      each_bit(tile.active.warps(), [&](uint32_t warp) {
        std::fill_n(votes.vector->words<uint32_t>() + size_t{warp} * warp_size, warp_size,
                    count(warp));
      });
    }
    tile.write(step->slots[yes ? 0 : 1], votes, Width::narrow);
  }
  return step + 1;
}

}  // namespace kp::engine
