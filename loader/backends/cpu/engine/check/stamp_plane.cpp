#include "backends/cpu/engine/check/stamp_plane.hpp"

#include <algorithm>
#include <span>

namespace kp::engine {
namespace {

uint32_t index_in_line(const StampRun& run) { return run.slot % StampLine::size; }

/// From its first slot to its last.
uint32_t span_of(const StampRun& run) {
  return all_bits >> (StampLine::size - 1 - (run.count - 1) * run.stride) << index_in_line(run);
}

}  // namespace

bool are_past(const Stamp* plane, const StampRun& run, const Past& past) {
  return with_simd([run, past, stamps = plane + run.slot] {
    uint64_t others = 0;
    for (size_t i = 0; i < run.count; ++i)
      others |= past.holds(stamps[i * run.stride], run.first + i) ? 0 : 1;
    return others == 0;
  });
}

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
  const auto [slot, count, stride, first] = run;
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

StampPlane::~StampPlane() {
  delete[] lines_;
  delete[] array();
}

void StampPlane::swap(StampPlane& other) noexcept {
  std::swap(lines_, other.lines_);
  array_.store(other.array_.exchange(array(), std::memory_order_relaxed),
               std::memory_order_relaxed);
}

void StampPlane::flatten_if_full(Room room) {
  const std::span lines(lines_, room.lines);
  if (std::ranges::count_if(lines, [](const StampLine& line) { return line.is_listed(); }) <=
      room.lists)
    return;
  auto* stamps = new Stamp[size_t{room.lines} * StampLine::size]();
  for (size_t line = 0; line < room.lines; ++line) {
    each_bit(lines[line].mask(), [&](uint32_t index) {
      stamps[line * StampLine::size + index] = lines[line].at(index);
    });
  }
  delete[] std::exchange(lines_, nullptr);
  array_.store(stamps, std::memory_order_relaxed);
}

}  // namespace kp::engine
