#include "backends/cpu/engine/core/meetings.hpp"

#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine {
namespace {

constexpr size_t first_input = 2;
constexpr size_t members_input = 3;

[[noreturn, gnu::noinline]] void refuse_outsider(uint32_t lane, uint32_t mask) {
  throw ThreadFault{lane, Fault::Kind::trap,
                    fmt::format("its own lane is not in the mask {:#x}", mask)};
}

/// Gives each lane of those warps the value of its source.
void permute(const Registers::Spread& in, const uint32_t* sources, uint32_t warps, uint32_t* out) {
  for (size_t first = 0; first < warp_size; first += group_size) {
    const uint32_t* own = sources + first;
    uint32_t low = warp_size - group_size;
    uint32_t high = 0;
    for (size_t i = 0; i < group_size; ++i) {
      low = std::min(low, own[i]);
      high = std::max(high, own[i]);
    }
    const UnsignedGroup picks = *reinterpret_cast<const UnsignedGroup*>(own) - low;
    const auto* words = static_cast<const uint32_t*>(in.data);
    each_bit(warps, [&, varies = in.varies](uint32_t warp) {
      const uint32_t* from = words + size_t{warp & varies} * warp_size;
      uint32_t* to = out + size_t{warp} * warp_size + first;
      if (high - low < group_size) {
        UnsignedGroup near;
        std::memcpy(&near, from + low, sizeof near);
        *reinterpret_cast<UnsignedGroup*>(to) = KP_PICK_LANES(near, picks);
        return;
      }
      for (size_t i = 0; i < group_size; ++i) to[i] = from[own[i]];
    });
  }
}

void take_ballot(Tile& tile, const Step& step) {
  const Registers::Spread votes(tile, tile.slots[step.slots[first_input]], Width::predicate);
  const Register& members = tile.slots[step.slots[first_input + members_input]];
  const uint32_t warps = tile.active.warps();
  const auto ayes = [&](uint32_t warp) { return votes.bits_of_warp(warp) & tile.active[warp]; };
  const uint32_t first = ayes(lowest_bit(warps));
  uint32_t others = warps;
  while (others != 0 && ayes(lowest_bit(others)) == first) others &= others - 1;
  if (others == 0 && !members.vector) {
    tile.write(step.slots[0], {first & members.base}, Width::narrow);
    return;
  }
  Vector* ballots = tile.pool.take(false);
  const auto fill = [&, words = ballots->words<uint32_t>()](auto mask_of) {
    with_simd([&] {
      each_bit(warps, [&, mask_of](uint32_t warp) {
        const uint32_t ballot = ayes(warp);
        const size_t start = size_t{warp} * warp_size;
        uint32_t* out = words + start;
        KP_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warp_size; ++lane) out[lane] = ballot & mask_of(start + lane);
      });
    });
  };
  if (members.vector) {
    const Registers::Spread masks(tile, members, Width::narrow);
    fill([in = masks.of_warp<uint32_t>(0)](size_t lane) { return in[lane]; });
  } else {
    fill([mask = static_cast<uint32_t>(members.base)](size_t /*lane*/) { return mask; });
  }
  tile.write(step.slots[0], Registers::plain(ballots), Width::narrow);
}

/// A shuffle of full warps that all have the same pattern.
void shuffle_alike(Tile& tile, const Step& step) {
  const auto input = [&](size_t i) -> Register& { return tile.slots[step.slots[first_input + i]]; };
  alignas(32) std::array<uint32_t, warp_size> sources;
  const uint32_t valid = step.details<steps::Meeting>().sources(
      static_cast<uint32_t>(input(1).base), static_cast<uint32_t>(input(2).base), sources.data());
  Vector* out = tile.pool.take(false);
  Vector* predicates = tile.pool.take(false);
  {
    const Registers::Spread in(tile, input(0), Width::narrow);
    with_simd([&] {
      permute(in, sources.data(), tile.full_warps, out->words<uint32_t>());
      std::fill_n(predicates->words<uint32_t>(), max_warps, valid);
    });
  }
  tile.write(step.slots[0], Registers::plain(out), Width::narrow);
  tile.write(step.slots[1], Registers::plain(predicates), Width::predicate);
}

void tell_of_syncs(Tile& tile, const Step& step) {
  const Register& members = tile.slots[step.slots[first_input + members_input]];
  each_bit(tile.active.warps(), [&](uint32_t warp) {
    for (uint32_t left = tile.active[warp]; left != 0;) {
      const uint32_t lane = warp * warp_size + lowest_bit(left);
      const auto mask = static_cast<uint32_t>(Registers::in_lane(members, Width::narrow, lane));
      tile.observer->warp_synced(warp, mask & tile.all[warp]);
      left &= ~mask;
    }
  });
}

}  // namespace

LaneMask Meetings::incomplete(Tile& tile, const Step& step) {
  LaneMask missing;
  const Registers::Spread members(tile, tile.slots[step.slots[first_input + members_input]],
                                  Width::narrow);
  with_simd([&] {
    each_bit(tile.active.warps(), [&](uint32_t warp) {
      const uint32_t* masks = members.of_warp<uint32_t>(warp);
      for (uint32_t left = tile.active[warp]; left != 0;) {
        const uint32_t mask = masks[lowest_bit(left)];
        uint32_t alike = 0;
        KP_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warp_size; ++lane)
          alike |= lanes::bits[lane] & (0U - static_cast<uint32_t>(masks[lane] == mask));
        alike &= left;
        left &= ~alike;
        if ((alike & ~mask) != 0)
          refuse_outsider(warp * warp_size + lowest_bit(alike & ~mask), mask);
        if ((mask & tile.live[warp] & ~alike) != 0) missing.add(warp, alike);
      }
    });
  });
  return missing;
}

std::string Meetings::why_stuck(uint32_t lane) const {
  const Column& masks = given_[members_input];
  const uint32_t warp = lane / warp_size;
  for (uint32_t left = masks[lane] & waiting_[warp]; left != 0; left &= left - 1) {
    const uint32_t other = masks[warp * warp_size + lowest_bit(left)];
    if (other == masks[lane]) continue;
    return fmt::format(
        "it waits with the mask {:#x} for lane {}, which waits with another mask, {:#x}",
        masks[lane], lowest_bit(left), other);
  }
  return "it waits for lanes of its warp that never come";
}

void Meetings::answer_together(Tile& tile, const Step& step) {
  const auto& meeting = step.details<steps::Meeting>();
  const auto answer = meeting.answer;
  if (!answer) {
    if (tile.observer) tell_of_syncs(tile, step);
    return;
  }
  if (meeting.is_ballot) {
    take_ballot(tile, step);
    return;
  }
  if (meeting.sources && tile.full_warps == tile.active.warps() &&
      !tile.slots[step.slots[first_input + 1]].vector &&
      !tile.slots[step.slots[first_input + 2]].vector) {
    shuffle_alike(tile, step);
    return;
  }
  std::array<Registers::Spread, 4> in;
  for (size_t i = 0; i < in.size(); ++i)
    in[i].set(tile, tile.slots[step.slots[first_input + i]], Width::narrow, tile.active.warps());
  Vector* out = tile.pool.take(false);
  Vector* predicates = tile.pool.take(false);
  each_bit(tile.active.warps(), [&](uint32_t warp) {
    const steps::Meeting::Given given{in[0].of_warp<uint32_t>(warp), in[1].of_warp<uint32_t>(warp),
                                      in[2].of_warp<uint32_t>(warp), in[3].of_warp<uint32_t>(warp),
                                      tile.active[warp]};
    predicates->words<uint32_t>()[warp] =
        answer(given, out->words<uint32_t>() + size_t{warp} * warp_size);
  });
  tile.write(step.slots[0], Registers::plain(out), Width::narrow);
  tile.write(step.slots[1], Registers::plain(predicates), Width::predicate);
}

void Meetings::wait(Tile& tile, const Step& step, const LaneMask& lanes) {
  lanes.each([&](uint32_t lane) {
    kinds_[lane] = step.data;
    for (size_t i = 0; i < given_.size(); ++i) {
      given_[i][lane] = static_cast<uint32_t>(
          Registers::in_lane(tile.slots[step.slots[first_input + i]],
                             step.details<steps::Meeting>().width_of(i), lane));
    }
  });
  waiting_.add(lanes);
  tile.blocked.add(lanes);
}

const Step* Meetings::take_answers(Tile& tile, const Step* step) {
  LaneMask newcomers = tile.active;
  newcomers.remove(answered_);
  if (!newcomers.empty()) tile.split(step, newcomers);
  answered_.remove(tile.active);
  Vector* out = tile.pool.take(false);
  Vector* predicates = tile.pool.take(false);
  tile.active.each([&](uint32_t lane) { out->words<uint32_t>()[lane] = answers_[lane]; });
  std::ranges::copy(predicates_, predicates->words<uint32_t>());
  tile.write(step->slots[0], Registers::plain(out), Width::narrow);
  tile.write(step->slots[1], Registers::plain(predicates), Width::predicate);
  return step + 1;
}

const Step* Meetings::attend(Tile& tile, const Step* step) {
  if (!answered_.empty() && !tile.active.among(answered_).empty()) return take_answers(tile, step);
  if (!waiting_.empty()) {
    tile.gather(step, waiting_);
    waiting_.remove(tile.active);
  }
  const Register& members = tile.slots[step->slots[first_input + members_input]];
  if (members.vector || static_cast<uint32_t>(members.base) != all_bits ||
      (tile.mask_id != 0 && tile.full_warps != tile.active.warps())) {
    if (const LaneMask lanes = incomplete(tile, *step); !lanes.empty()) {
      wait(tile, *step, lanes);
      if (!tile.split(step, lanes)) return Tile::nowhere();
    }
  }
  answer_together(tile, *step);
  return step + 1;
}

bool Meetings::settle_warp(Tile& tile, uint32_t warp) {
  const size_t first = size_t{warp} * warp_size;
  const uint32_t* members = &given_[members_input][first];
  bool any = false;
  for (uint32_t left = waiting_[warp]; left != 0;) {
    const uint32_t leader = lowest_bit(left);
    uint32_t present = 0;
    each_bit(left, [&](uint32_t bit) {
      if (kinds_[first + bit] == kinds_[first + leader] && members[bit] == members[leader])
        present |= 1U << bit;
    });
    left &= ~present;
    if ((members[leader] & tile.live[warp] & ~present) != 0) continue;
    if (const auto answer = static_cast<const steps::Meeting*>(kinds_[first + leader])->answer) {
      std::array<uint32_t, warp_size> out{};
      const uint32_t bits = answer(
          {&given_[0][first], &given_[1][first], &given_[2][first], members, present}, out.data());
      each_bit(present, [&](uint32_t bit) { answers_[first + bit] = out[bit]; });
      predicates_[warp] = (predicates_[warp] & ~present) | (bits & present);
    }
    if (tile.observer && !static_cast<const steps::Meeting*>(kinds_[first + leader])->answer)
      tile.observer->warp_synced(warp, members[leader] & tile.all[warp]);
    waiting_.remove(warp, present);
    tile.blocked.remove(warp, present);
    answered_.add(warp, present);
    any = true;
  }
  return any;
}

bool Meetings::settle(Tile& tile) {
  bool any = false;
  each_bit(waiting_.warps(), [&](uint32_t warp) { any |= settle_warp(tile, warp); });
  return any;
}

const Step* steps::meet(Tile& tile, const Step* step) { return tile.meetings.attend(tile, step); }

}  // namespace kp::engine
