#include "backends/cpu/engine/check/global_shadow.hpp"

#include <algorithm>

namespace kp::engine {

StampRun GlobalPage::place_strided(const StampRun& run) {
  if (run.stride != layout_.fields) {
    if (std::ranges::all_of(planes_, &StampPlane::empty)) {
      layout_ = {layout_.shift, run.stride};
    } else if (run.stride % layout_.fields != 0) {
      rearrange(layout_.shift);
    }
  }
  const uint32_t slot = slot_of(run.slot);
  const uint32_t stride = run.stride == layout_.fields ? 1 : run.stride / layout_.fields;
  uint32_t count = std::min(run.count, (StampLine::size - 1 - slot % StampLine::size) / stride + 1);
  if (run.slot + (count - 1) * run.stride >= layout_.granules())
    count = (layout_.granules() - 1 - run.slot) / run.stride + 1;
  return {slot, count, stride, run.first};
}

void GlobalPage::rearrange(uint32_t shift) {
  const Layout before = std::exchange(layout_, {shift, 1});
  const uint32_t finer = before.shift - shift;
  for (StampPlane& plane : planes_) {
    if (plane.empty()) continue;
    StampPlane old;
    old.swap(plane);
    for (uint32_t granule = 0; granule < layout_.granules(); ++granule) {
      if (const Stamp stamp = old.at(before.slot_of(granule >> finer)); stamp != 0)
        plane.set(granule, stamp, room());
    }
  }
}

void GlobalPage::clear(uint32_t begin, uint32_t end) {
  for (StampPlane& plane : planes_) {
    for (uint32_t granule = begin >> shift(); granule << shift() < end; ++granule) {
      if (plane.at(slot_of(granule)) != 0) plane.set(slot_of(granule), 0, room());
    }
  }
}

GlobalShadow::Region::~Region() {
  for (const auto& own : groups_) delete own.load(std::memory_order_relaxed);
}

GlobalShadow::Region::Group& GlobalShadow::Region::add_group(std::atomic<Group*>& place) {
  Group* known = nullptr;
  auto made = std::make_unique<Group>();
  return place.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

GlobalShadow::Region& GlobalShadow::region(uint64_t address) {
  const std::scoped_lock guard(mutex_);
  return regions_[address / region_size];
}

}  // namespace kp::engine
