#include "engine/check/global_shadow.hpp"

namespace kp::engine {
namespace {

uint32_t index_in_line(const StampRun& run) { return run.granule % StampLine::size; }

/// From its first granule to its last.
uint32_t span_of(const StampRun& run) {
  return all_bits >> (StampLine::size - 1 - (run.count - 1) * run.stride) << index_in_line(run);
}

}  // namespace

bool StampLine::is_past(const StampRun& run, const Past& past) const {
  const uint32_t index = index_in_line(run);
  if ((mask_ & span_of(run)) == 0 ||
      (step_ == 1 && run.stride == 1 && (((first_ + index) ^ run.first) & past.thread_bits) == 0))
    return true;
  for (uint32_t i = 0; i < run.count; ++i) {
    const Stamp stamp = at(index + i * run.stride);
    if (stamp != 0 && !past.holds(stamp, run.first + i)) return false;
  }
  return true;
}

bool StampLine::is_even(const StampRun& run) const {
  return !is_listed() && (span_of(run) & ~mask_) == 0;
}

void StampLine::drop_list() {
  if (is_listed()) delete[] list();
  step_ = 0;
}

void StampLine::make_list() {
  if (is_listed()) return;
  auto* all = new Stamp[size];
  each_bit(mask_, [&](uint32_t index) { all[index] = at(index); });
  first_ = std::bit_cast<Stamp>(all);
  step_ = listed;
}

void StampLine::extend_progression(uint32_t index, Stamp stamp) {
  const uint32_t others = mask_ & ~(1U << index);
  if (others == 0) {
    first_ = stamp;
    step_ = 0;
  } else if (first_ + static_cast<Stamp>(int64_t{step_} * index) != stamp) {
    const uint32_t other = lowest_bit(others);
    const auto difference = static_cast<int64_t>(stamp - at(other));
    const auto apart = static_cast<int32_t>(index - other);
    if (std::has_single_bit(others) && difference > listed && difference <= INT32_MAX &&
        static_cast<int32_t>(difference) % apart == 0) {
      step_ = static_cast<int32_t>(difference) / apart;
      first_ = stamp - static_cast<Stamp>(int64_t{step_} * index);
    } else {
      make_list();
    }
  }
}

void StampLine::set_run(const StampRun& run) {
  const auto [granule, count, stride, first] = run;
  const uint32_t index = index_in_line(run);
  const uint32_t span = span_of(run);
  if (stride == 1 && ((mask_ & ~span) == 0 || (step_ == 1 && first_ == first - index))) {
    drop_list();
    first_ = first - index;
    step_ = 1;
    mask_ |= span;
    return;
  }
  make_list();
  Stamp* stamps = list();
  uint32_t mask = mask_;
  for (uint32_t i = 0; i < count; ++i) {
    stamps[index + i * stride] = first + i;
    mask |= 1U << (index + i * stride);
  }
  mask_ = mask;
}

void StampLine::drop_if_listed(const StampRun& run) {
  if (!is_listed()) return;
  for (uint32_t i = 0; i < run.count; ++i) mask_ &= ~(1U << (index_in_line(run) + i * run.stride));
  if (mask_ == 0) drop_list();
}

void GlobalPage::fill_plane(Plane plane) {
  planes_[plane] = Lines((stamp_page_size >> shift_) / StampLine::size);
}

void GlobalPage::split_granules(uint32_t shift) {
  const uint32_t finer = std::exchange(shift_, shift) - shift;
  for (uint32_t plane = 0; plane < plane_count; ++plane) {
    const Lines old = std::exchange(planes_[plane], Lines());
    for (uint32_t line = 0; line < old.size(); ++line) {
      each_bit(old[line].mask(), [&](uint32_t index) {
        const uint32_t first = (line * StampLine::size + index) << finer;
        for (uint32_t part = 0; part < 1U << finer; ++part)
          set(static_cast<Plane>(plane), first + part, old[line].at(index));
      });
    }
  }
}

void GlobalPage::clear(uint32_t begin, uint32_t end) {
  for (uint32_t plane = 0; plane < plane_count; ++plane) {
    for (uint32_t granule = begin >> shift_; granule << shift_ < end; ++granule) {
      if (at(static_cast<Plane>(plane), granule) != 0) set(static_cast<Plane>(plane), granule, 0);
    }
  }
}

GlobalShadow::Region::~Region() {
  for (const auto& own : pages) delete own.load(std::memory_order_relaxed);
}

GlobalPage& GlobalShadow::Region::page(uint64_t address) {
  std::atomic<GlobalPage*>& place = pages[address % region_size / stamp_page_size];
  GlobalPage* known = place.load(std::memory_order_acquire);
  if (known) return *known;
  auto made = std::make_unique<GlobalPage>();
  return place.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

GlobalShadow::Region& GlobalShadow::region(uint64_t address) {
  const std::scoped_lock guard(mutex_);
  return regions_[address / region_size];
}

}  // namespace kp::engine
