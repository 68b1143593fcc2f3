#include "backends/cpu/engine/check/barrier_use.hpp"

namespace kp::engine {

void BarrierUse::restart() {
  if (std::exchange(open_, 0) != 0) waiters_ = passers_ = {};
  if (!skippers_.empty()) skippers_ = {};
}

LaneMask BarrierUse::in_block(const LaneMask& lanes, uint32_t block) const {
  LaneMask own;
  each_bit(lanes.warps() & tile_.warps_of(block),
           [&](uint32_t warp) { own.set(warp, lanes[warp]); });
  return own;
}

void BarrierUse::arrive(const Site& site) {
  if (open_ == 0 && skippers_.empty() && tile_.live.is_within(tile_.active)) return;
  for (uint32_t block = 0; block < tile_.blocks; ++block) {
    const LaneMask lanes = in_block(tile_.active, block);
    if (lanes.empty()) continue;
    const Visit own{&site, tile_.frame, reporter_.context(site), lanes.first()};
    Visit& first = waiting_[block];
    if (((open_ >> block) & 1U) == 0) {
      first = own;
    } else if (first.site != &site || first.frame != tile_.frame) {
      report(first, own, lanes, "threads of one block wait at different barriers",
             "waits at this other barrier");
    }
    open_ |= 1U << block;
  }
  waiters_.add(tile_.active);
  passers_.remove(tile_.active);
}

void BarrierUse::suspect(const Site& site) {
  each_bit(open_, [&](uint32_t block) {
    const LaneMask lanes = in_block(tile_.active, block);
    if (lanes.empty()) return;
    uint32_t rank = waiting_[block].site->rank;
    const Frame* frame = waiting_[block].frame;
    for (; frame != tile_.frame && frame->caller; frame = frame->caller)
      rank = frame->call->details<CallSite>().rank;
    if (frame != tile_.frame || rank < site.rank || rank > site.last_rank) return;
    if (in_block(passers_, block).empty())
      passing_[block] = {&site, frame, reporter_.context(site), lanes.first()};
    passers_.add(lanes);
  });
}

void BarrierUse::skip_to_end(const Site& site) {
  if (!reporter_.launch.checking.is_unoptimised) return;
  each_bit(tile_.active.warps(), [&](uint32_t warp) {
    if (tile_.active[warp] == tile_.live[warp]) return;
    skippers_.add(warp, tile_.active[warp]);
    skipping_[tile_.block_of(warp)] = {&site, tile_.frame, site.index,
                                       warp * warp_size + lowest_bit(tile_.active[warp])};
  });
}

void BarrierUse::complete(uint32_t block) {
  if (((open_ >> block) & 1U) == 0) return;
  open_ &= ~(1U << block);
  const LaneMask passed = in_block(passers_, block);
  LaneMask skipped;
  each_bit(skippers_.warps() & waiters_.warps() & tile_.warps_of(block),
           [&](uint32_t warp) { skipped.set(warp, skippers_[warp]); });
  if (!passed.empty()) {
    const bool splits_warp = (passed.warps() & waiters_.warps()) != 0;
    report(waiting_[block], passing_[block], passed,
           splits_warp ? "part of a warp misses this barrier" : "some warps miss this barrier",
           "goes on here without it");
  } else if (!skipped.empty()) {
    report(waiting_[block], skipping_[block], skipped, "part of a warp misses this barrier",
           "goes around it");
  }
  passers_.remove(passed);
  waiters_.remove(in_block(waiters_, block));
}

void BarrierUse::report(const Visit& waiting, const Visit& other, const LaneMask& lanes,
                        const char* summary, const char* action) {
  if (!reporter_.wants(Check::sync, waiting.context) ||
      !reporter_.wants(Check::sync, other.context))
    return;
  uint64_t count = 0;
  lanes.each([&](uint32_t /*lane*/) { ++count; });
  reporter_.report(
      {Check::sync, waiting.context}, reporter_.launch.numbers.of(tile_, waiting.lane), count, [&] {
        return Sighting{
            .finding = {.event =
                            reporter_.event(waiting.context, waiting.lane, "waits at the barrier"),
                        .other = reporter_.event(other.context, other.lane, action),
                        .summary = summary,
                        .remedy =
                            "Move the barrier out of the condition or the loop that only some "
                            "threads take."},
            .is_of_barrier = true};
      });
}

}  // namespace kp::engine
