#include "backends/cpu/engine/check/bounds.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/core/grid.hpp"
#include "backends/cpu/engine/units/heap.hpp"
#include "support/text.hpp"

namespace kp::engine {
namespace {

uint64_t in_own_space(const Origin& origin, ptx::Space space, uint64_t address) {
  return space == ptx::Space::generic ? address - window_of(origin.space) : address;
}

}  // namespace

std::string action_text(const Site& site, bool writes, const std::string& element) {
  if (site.role == Site::Role::atomic) return fmt::format("updates {} atomically", element);
  if (site.role == Site::Role::async_copy && writes)
    return fmt::format("copies to {} asynchronously", element);
  return fmt::format("{} {}", writes ? "writes" : "reads", element);
}

/// An instruction that names a space can only reach that one.
Origin* Bounds::origin_for(Tag tag, ptx::Space space) {
  Origin* origin = origins_.find(tag);
  if (!origin || space == ptx::Space::generic) return origin;
  return window_of(space) == window_of(origin->space) ? origin : nullptr;
}

bool Bounds::is_alive(Origin& origin) {
  if (origin.kind == Origin::Kind::heap_block && origin.frees != malloc_heap().frees()) {
    origin.frees = malloc_heap().frees();
    const auto block = malloc_heap().watched_at(origin.extent.begin);
    if (!block || block->is_freed) origin.kind = Origin::Kind::freed;
  }
  return origin.kind != Origin::Kind::freed;
}

bool Bounds::holds(const Origin& origin, uint64_t address, uint64_t size) const {
  return origin.extent.holds(address, size) &&
         (origin.space != ptx::Space::local || address + size <= tile_.frame->local_top);
}

bool Bounds::check_all(Accesses& all, Tag tag) {
  const Step& step = all.site->inner;
  const Access& access = step.access;
  Register pointer = tile_.slots[all.site->input(0)];
  if (pointer.vector && pointer.vector->is_wide && !tile_.lone) {
    pointer = as_offsets(tile_, all.site->input(0));
    tile_.pool.release(std::exchange(offsets_, pointer.vector));
    if (!pointer.vector) return false;
  }
  uint64_t low_bits = 0;
  if (!pointer.vector || tile_.lone) {
    all.base = all.low = all.high = address_in(pointer, step, tile_.active.first());
  } else {
    const Interval range = tile_.interval(
        {pointer.base + static_cast<uint64_t>(step.number), pointer.scale, pointer.vector},
        access.narrow_address ? Width::narrow : Width::wide, false, true);
    if (!range.is_known) return false;
    const Summary& summary = tile_.summary(*pointer.vector, true);
    all.base = static_cast<uint64_t>(range.base);
    all.low = static_cast<uint64_t>(range.low);
    all.high = static_cast<uint64_t>(range.high);
    all.scale = range.scale;
    all.vector = pointer.vector;
    all.indices = pointer.vector->words<int32_t>();
    constexpr int64_t widest_stride = 8;
    const int64_t stride = summary.is_regular ? summary.step * range.scale : 0;
    all.stride =
        stride > 0 && stride <= widest_stride * all.size ? static_cast<uint32_t>(stride) : all.size;
    if (range.scale != 0 && all.stride % range.scale == 0)
      all.step = static_cast<int32_t>(all.stride / range.scale);
    all.is_linear = summary.is_regular && summary.is_linear && summary.step == all.step;
    low_bits = static_cast<uint64_t>(range.scale) * (summary.varying_bits & -summary.varying_bits);
  }
  if (((low_bits | all.low) & (all.site->alignment - 1)) != 0) return false;
  all.origin = origin_for(tag, access.space);
  if (!all.origin) all.origin = origins_.find(origins_.of_address(access.space, all.low, all.size));
  if (!all.origin || (all.writes && all.origin->is_const) || !is_alive(*all.origin)) return false;
  const uint64_t shift = in_own_space(*all.origin, access.space, 0);
  all.base += shift;
  all.low += shift;
  all.high += shift + all.size;
  return holds(*all.origin, all.low, all.high - all.low);
}

Bounds::Verdict Bounds::check(const Single& single, uint32_t context) {
  const auto [lane, tag, space, given, size, alignment, writes] = single;
  const auto fits = [&, space = space, given = given, size = size](Origin& origin) {
    return is_alive(origin) && holds(origin, in_own_space(origin, space, given), size);
  };
  Origin* origin = origin_for(tag, space);
  if (!origin || (!fits(*origin) && !reporter_.wants(Check::out_of_bounds, context)))
    origin = origins_.find(origins_.of_address(space, given, size));
  const uint64_t address = origin ? in_own_space(*origin, space, given) : given;
  if (!origin || !fits(*origin)) {
    // With that check off, the engine's own ends the launch.
    if (!reporter_.is_on(Check::out_of_bounds)) return {};
    if (reporter_.wants(Check::out_of_bounds, context))
      origin ? report_outside(single, context, *origin, address) : report_stray(single, context);
    return {.is_refused = true};
  }
  const auto report = [&](Check kind, auto summary, const char* remedy) {
    reporter_.report(
        {kind, context, 0, origin->name_hash}, reporter_.launch.numbers.of(tile_, single.lane), 1,
        [&] {
          const std::string element = origin->element_text(address, single.size);
          return Sighting{{.what = origin->name,
                           .event = reporter_.event(context, single.lane,
                                                    action_text(reporter_.launch.site_of(context),
                                                                single.writes, element)),
                           .summary = summary(element),
                           .remedy = remedy,
                           .index = origin->index_of(address, single.size)}};
        });
  };
  if (address % alignment != 0) {
    if (!reporter_.wants(Check::misaligned, context)) return {};
    report(
        Check::misaligned,
        [&](const std::string& element) {
          return fmt::format("an access at {} is {} past a multiple of {}", element,
                             counted(address % single.alignment, "byte"), single.alignment);
        },
        "Align the pointer and the offset, or use a narrower type there.");
    return {.is_refused = true};
  }
  if (writes && origin->is_const) {
    if (!reporter_.wants(Check::const_write, context))
      return origin->extent.writable ? Verdict{origin, false, address} : Verdict{};
    report(
        Check::const_write,
        [&](const std::string& element) {
          return fmt::format("{} is written, but {} is const", element, origin->name);
        },
        "Drop the const, or write elsewhere.");
    if (!origin->extent.writable) return {.is_refused = true};
  }
  return {origin, false, address};
}

void Bounds::report_outside(const Single& single, uint32_t context, const Origin& origin,
                            uint64_t address) {
  const auto describe = [&] {
    const int64_t unit = origin.unit(single.size);
    const int64_t length = static_cast<int64_t>(origin.extent.end - origin.start) / unit;
    int64_t index = origin.index_of(address, single.size);
    // A wide access may begin inside.
    if (origin.extent.holds(address, 1) && !origin.extent.holds(address, single.size))
      index = length;
    const std::string element =
        origin.element_text(origin.start + static_cast<uint64_t>(index * unit), single.size);
    Finding made{.what = origin.name,
                 .event = reporter_.event(
                     context, single.lane,
                     action_text(reporter_.launch.site_of(context), single.writes, element)),
                 .index = index,
                 .length = length};
    if (origin.kind == Origin::Kind::freed) {
      made.summary = fmt::format("{} is used after it has been freed", origin.name);
    } else if (origin.space == ptx::Space::global && origin.extent.end == 0) {
      made.summary = fmt::format("{} is used, but {} is null", element, origin.name);
    } else if (origin.extent.holds(address, single.size)) {
      made.summary = fmt::format("{} is used after its function has returned", origin.name);
    } else {
      made.summary = fmt::format("{} is {} {}, which has {}",
                                 origin.has_name() ? element : fmt::format("element {}", index),
                                 index < 0 ? "before the start of" : "past the end of", origin.name,
                                 counted(static_cast<uint64_t>(length), "element"));
    }
    if (origin.kind == Origin::Kind::dynamic_shared && index >= 0) {
      made.remedy = fmt::format("The launch asks for {} of dynamic shared memory. Ask for more.",
                                counted(tile_.grid->launch.shared, "byte"));
    }
    return Sighting{std::move(made)};
  };
  reporter_.report({Check::out_of_bounds, context, 0, origin.name_hash},
                   reporter_.launch.numbers.of(tile_, single.lane), 1, describe);
}

void Bounds::report_stray(const Single& single, uint32_t context) {
  constexpr uint64_t near_null = 1 << 16U;
  reporter_.report(
      {Check::out_of_bounds, context}, reporter_.launch.numbers.of(tile_, single.lane), 1, [&] {
        const std::string where =
            fmt::format("{} at {:#x}", counted(single.size, "byte"), single.address);
        const bool is_null = single.address < near_null;
        return Sighting{
            {.what = is_null ? "a null pointer" : "a stray pointer",
             .event = reporter_.event(
                 context, single.lane,
                 action_text(reporter_.launch.site_of(context), single.writes, where)),
             .summary = is_null ? "a null pointer is used"
                                : "a pointer is used that points to no memory of the device"}};
      });
}

}  // namespace kp::engine
