// The steps that branch, call and return.
#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/engine/core/grid.hpp"
#include "backends/cpu/engine/core/tile.hpp"

namespace kp::engine::steps {
namespace {

/// Has those that go to the later step wait there, and says whether the active threads jump.
[[gnu::noinline]] bool diverge(Tile& tile, const Step* step, Vector& predicate) {
  const uint32_t* bits = predicate.words<uint32_t>();
  const uint32_t flip = step->access.is_signed ? all_bits : 0;
  const auto* target = static_cast<const Step*>(step->data);
  const bool backward = target <= step;
  const uint32_t to_later = backward ? ~flip : flip;
  LaneMask later;
  const bool parts = with_simd([&] {
    later.fill([&](size_t warp) { return tile.active[warp] & (bits[warp] ^ to_later); });
    return !later.empty() && !tile.active.is_within(later);
  });
  if (!parts) return later.empty() == backward;
  tile.split(backward ? step + 1 : target, later);
  return backward;
}

template <bool Conditional, bool Backward>
const Step* branch_step(Tile& tile, const Step* step) {
  if constexpr (Conditional) {
    const Register& predicate = tile.slots[step->slots[0]];
    const bool jumps = predicate.vector ? diverge(tile, step, *predicate.vector)
                                        : (predicate.base != 0) != step->access.is_signed;
    if (!jumps) return step + 1;
  }
  const auto* target = static_cast<const Step*>(step->data);
  return Backward ? tile.loop_to(target, step->number) : target;
}

bool fits(const std::vector<FramePart>& given, const std::vector<FramePart>& declared) {
  return std::ranges::equal(given, declared, {}, &FramePart::size, &FramePart::size);
}

void check_runnable(const Routine& callee, uint32_t lane) {
  if (callee.obstacle.empty()) return;
  throw ThreadFault{
      lane, Fault::Kind::trap,
      fmt::format("it calls {}, which is GPU-only: {}", callee.name, callee.obstacle)};
}

const Routine& callee_at(const Tile& tile, const CallSite& site, uint64_t address, uint32_t lane) {
  const auto& known = tile.grid->code.by_address;
  const auto found = known.find(address);
  const Routine* callee = found == known.end() ? nullptr : found->second;
  if (callee) check_runnable(*callee, lane);
  if (callee && fits(site.arguments, callee->parameters) &&
      (site.results.empty() || fits(site.results, callee->results)))
    return *callee;
  throw ThreadFault{
      lane, Fault::Kind::illegal_address,
      fmt::format("it calls {:#x}, which is no device function of that type", address)};
}

}  // namespace

Handler branch(bool conditional, bool backward) {
  if (conditional) return backward ? branch_step<true, true> : branch_step<true, false>;
  return backward ? branch_step<false, true> : branch_step<false, false>;
}

const Step* call(Tile& tile, const Step* step) {
  const auto& site = step->details<CallSite>();
  if (site.callee) {
    check_runnable(*site.callee, tile.active.first());
    tile.enter(step, *site.callee, tile.active);
    return Tile::nowhere();
  }
  const Register& pointer = tile.slots[step->slots[0]];
  for (LaneMask left = tile.active; !left.empty();) {
    const uint64_t address = Registers::in_lane(pointer, Width::wide, left.first());
    LaneMask same;
    left.each([&](uint32_t lane) {
      if (Registers::in_lane(pointer, Width::wide, lane) == address)
        same.add(lane / warp_size, 1U << (lane % warp_size));
    });
    tile.enter(step, callee_at(tile, site, address, left.first()), same);
    left.remove(same);
  }
  return Tile::nowhere();
}

const Step* leave_function(Tile& tile, const Step* /*step*/) {
  tile.leave();
  return Tile::nowhere();
}

const Step* exit(Tile& tile, const Step* /*step*/) {
  tile.end_active();
  return Tile::nowhere();
}

const Step* sleep(Tile& tile, const Step* step) {
  tile.note_poll(0);
  return step + 1;
}

}  // namespace kp::engine::steps
