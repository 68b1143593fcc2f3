#include "backends/cpu/engine/check/races.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/check/bounds.hpp"
#include "backends/cpu/engine/check/stored_values.hpp"
#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {
namespace {

const char* remedy_for(uint32_t distance, bool is_update, bool has_atomic, bool both_atomic) {
  if (both_atomic)
    return "An atomic with block scope is atomic only within its block. Use device scope.";
  if (is_update)
    return "Make the update atomic, as with atomicAdd; or read first, and write after a barrier.";
  if (distance == 1) return "Put __syncwarp() between the two.";
  if (distance == 2) return "Put __syncthreads() between the two.";
  if (has_atomic) return "Make both atomic, or move one to a later launch.";
  return "Blocks have no order. Give each its own elements, use atomics, or move one access to a "
         "later launch. Before a flag that hands data over, put __threadfence().";
}

}  // namespace

Races::Races(Reporter& reporter, Order& order)
    : tile_(reporter.tile),
      reporter_(reporter),
      order_(order),
      format_(reporter.launch.format),
      has_scopes_(reporter.launch.instruments.has_block_scope),
      listed_(tile_),
      observations_(tile_, order),
      block_pages_(tile_.grid->shared_end / stamp_page_size + 1) {
  shared_pages_.resize(block_pages_ * tile_.grid->tile_blocks);
  for (uint32_t warp = 0; warp < max_warps; ++warp)
    first_pages_[warp] = tile_.block_of(warp) * block_pages_;
}

void Races::restart() {
  listed_.forget(all_bits);
  repeaters_.clear();
  observations_.restart();
  const Extent stamped = std::exchange(stamped_, {});
  for (size_t index = 0; stamped.end != 0 && index < shared_pages_.size(); ++index) {
    const uint64_t start = index % block_pages_ * stamp_page_size;
    const auto in_page = [&](uint64_t address) {
      return static_cast<uint32_t>(std::clamp(address, start, start + stamp_page_size) - start);
    };
    shared_pages_[index].clear(in_page(stamped.begin), in_page(stamped.end));
  }
}

void Races::forget_shared(uint32_t warps) {
  listed_.forget(warps);
  each_bit(repeaters_.empty() ? 0 : warps, [&](uint32_t warp) {
    const uint32_t block = tile_.block_of(warp);
    repeaters_.erase(repeaters_.lower_bound({block, shared_window}),
                     repeaters_.lower_bound({block + 1, 0}));
  });
}

void Races::forget_global(uint64_t address, uint64_t size) {
  for (const uint64_t end = address + size; address < end;) {
    const uint64_t offset = address % stamp_page_size;
    const uint64_t count = std::min(end - address, stamp_page_size - offset);
    GlobalPage& page = global_page(address);
    const std::scoped_lock guard(page.lock);
    page.clear(static_cast<uint32_t>(offset), static_cast<uint32_t>(offset + count));
    address += count;
  }
}

void Races::check(const Accesses& all) {
  if (all.origin->stays_unchanged && !all.writes) return;
  if (all.writes && std::exchange(all.origin->overlaps_unchanged, false)) {
    reporter_.launch.omit(fmt::format(
        "races between writes to {} and reads through a parameter that points there too",
        all.origin->name));
  }
  const uint32_t time = order_.stamp_time();
  if (time > format_.last_time) {
    reporter_.launch.omit(
        fmt::format("races after a block's first {} synchronisations", format_.last_time));
    return;
  }
  const Site& site = *all.site;
  Stamp stamp = Stamp{time} << format_.time_at | Stamp{all.context} << format_.context_at;
  if (site.is_strong) stamp |= format_.strong | (site.is_block_scoped ? format_.block_scoped : 0);
  Stamping job{all, !all.writes ? Use::read : (site.is_strong ? Use::atomic : Use::write), stamp};
  if (all.is_shared()) {
    if (listed_.is_full() || listed_.rivals_of(job, false).any())
      listed_.drain([&](const Stamping& earlier) { this->stamp(earlier); });
    job.rivals = listed_.rivals_of(job, true);
    job.records = !listed_.try_to_add(job);
    if (job.records && job.use == Use::write) job.rivals.set(static_cast<size_t>(Use::write));
  } else {
    job.rivals = has_scopes_ && job.use == Use::atomic ? Stamping::Uses().set()
                                                       : Stamping::rivals_of(job.use);
  }
  if (job.records || job.rivals.any()) this->stamp(job);
  if (site.is_strong) observations_.note(all);
}

/// For two accesses of which one writes.
bool Races::conflicts(Stamp stamp, Stamp own, uint32_t lane) const {
  if (stamp == 0) return false;
  if ((stamp & own & format_.strong) != 0 &&
      (((stamp | own) & format_.block_scoped) == 0 ||
       reporter_.launch.numbers.block_of(format_.thread(stamp ^ own)) == 0))
    return false;
  return !precedes(stamp, lane);
}

bool Races::has_repeated(const RepeatersKey& key, uint32_t lane) const {
  const auto found = repeaters_.find(key);
  if (found == repeaters_.end()) return false;
  const Repeaters& own = found->second;
  return own.lanes.has(lane) || precedes(own.first, lane);
}

std::optional<Plane> Races::judge(const Stamping& job, const Granule& stamps, uint64_t address,
                                  uint32_t size, uint32_t lane) {
  const Accesses& all = job.all;
  const Stamp own = job.stamp + order_.thread(lane);
  const auto kept = [&]() -> std::optional<Plane> {
    return job.use == Use::write
               ? of_writes
               : plane_to_keep(job, stamps, job.use == Use::read ? of_reads : of_atomics, lane);
  };
  if (job.rivals.none()) return kept();
  const RepeatersKey key{tile_.block_of(lane / warp_size), address + window_of(all.origin->space)};
  const auto is_repeat = [&] {
    return stamps[of_writes] != 0 && all.is_store() &&
           stores_the_same(tile_, all, lane, address, size);
  };
  if (conflicts(stamps[of_writes], own, lane)) {
    // A store of the value that another thread has stored harms only a different store, as a read
    // does.
    if (is_repeat()) {
      Repeaters& repeaters = repeaters_[key];
      repeaters.lanes.add(lane / warp_size, 1U << (lane % warp_size));
      if (repeaters.first == 0) repeaters.first = own;
      return plane_to_keep(job, stamps, of_reads, lane);
    }
    if (job.use != Use::read || !has_repeated(key, lane))
      report(all, address, lane, stamps[of_writes], true);
  }
  for (const Stamp read : {stamps[of_reads], stamps[of_other_reads]}) {
    if (job.use == Use::read || !conflicts(read, own, lane)) continue;
    const bool was_repeat =
        reporter_.launch.site_of(format_.context(read)).role == Site::Role::store;
    if (!(was_repeat || repeaters_.contains(key)) || !is_repeat())
      report(all, address, lane, read, was_repeat);
  }
  for (const Stamp updated : {stamps[of_atomics], stamps[of_other_atomics]}) {
    if (conflicts(updated, own, lane) &&
        (all.site->is_strong || !observations_.has_seen_last(all, lane)))
      report(all, address, lane, updated, true);
  }
  return kept();
}

/// That plane or the next. A stamp that can race with more is kept before one that cannot.
std::optional<Plane> Races::plane_to_keep(const Stamping& job, const Granule& stamps, Plane plane,
                                          uint32_t lane) const {
  const Stamp own = job.stamp + order_.thread(lane);
  const uint32_t forgotten = job.all.is_shared() ? order_.floors(lane / warp_size).first : 0;
  const auto reach = [&](Stamp stamp) {
    if ((stamp & format_.strong) == 0) return 2;
    return (stamp & format_.block_scoped) != 0 ? 1 : 0;
  };
  const auto is_outdone = [&](Stamp stamp) {
    return stamp == 0 || format_.time(stamp) < forgotten ||
           (reach(stamp) <= reach(own) && precedes(stamp, lane));
  };
  const auto merit = [&](Stamp stamp) {
    return std::pair(reach(stamp), reporter_.launch.numbers.distance(format_.thread(stamps[plane]),
                                                                     format_.thread(stamp)));
  };
  const auto next = static_cast<Plane>(plane + 1);
  if (is_outdone(stamps[plane])) return plane;
  if (is_outdone(stamps[next]) || merit(own) > merit(stamps[next])) return next;
  return std::nullopt;
}

void Races::report(const Accesses& all, uint64_t address, uint32_t lane, Stamp other,
                   bool other_writes) {
  const uint32_t other_context = format_.context(other);
  if (!reporter_.wants(Check::race, all.context) || !reporter_.wants(Check::race, other_context))
    return;
  CheckedLaunch& launch = reporter_.launch;
  const uint32_t distance = launch.numbers.distance(order_.thread(lane), format_.thread(other));
  const auto describe = [&] {
    const Origin& origin = *all.origin;
    const Site& other_site = launch.site_of(other_context);
    const uint32_t size = all.site->warp ? 4 : all.size;
    const std::string element = origin.element_text(address, size);
    Finding made{
        .what = origin.name,
        .event = reporter_.event(all.context, lane, action_text(*all.site, all.writes, element)),
        .other = launch.event(other_context, format_.thread(other)),
        .index = origin.index_of(address, size)};
    made.other->action = action_text(other_site, other_writes, element);
    constexpr std::array who{"", "one warp", "different warps", "different blocks"};
    made.summary = fmt::format("threads of {} {} {} with no order between them", who.at(distance),
                               all.writes && other_writes ? "write" : "read and write", element);
    const bool is_update = made.event.place == made.other->place && all.writes != other_writes &&
                           !all.site->is_strong && !other_site.is_strong;
    made.remedy = remedy_for(distance, is_update, all.site->is_strong || other_site.is_strong,
                             all.site->is_strong && other_site.is_strong);
    return Sighting{.finding = std::move(made), .is_in_shared = all.is_shared()};
  };
  // The farthest pair shows the remedy that mends them all.
  reporter_.report({Check::race, all.context, other_context, all.origin->name_hash},
                   uint64_t{3 - distance} << 56U | order_.thread(lane), 1, describe);
}

}  // namespace kp::engine
