#include "engine/check/races.hpp"

#include <fmt/core.h>

#include <cstring>

#include "engine/check/bounds.hpp"

namespace kp::engine {
namespace {

bool is_shared(const Accesses& all) { return all.origin->space == ptx::Space::shared; }
bool stores_values(const Accesses& all) { return all.site->role == Site::Role::store; }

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

void Races::restart() {
  forget_shared();
  repeaters_.clear();
}

void Races::forget_shared() {
  for (const Listed& own : listed_) tile_.pool.release(own.all.vector);
  listed_.clear();
  ranges_.clear();
  each_bit(stamped_blocks_, [&](uint32_t block) { forget_block(block); });
}

void Races::forget_block(uint32_t block) {
  for (Listed& own : listed_)
    each_bit(tile_.warps_of(block), [&](uint32_t warp) { own.lanes.set(warp, 0); });
  std::erase_if(listed_, [&](const Listed& own) {
    if (own.lanes.empty()) tile_.pool.release(own.all.vector);
    return own.lanes.empty();
  });
  if (((stamped_blocks_ >> block) & 1U) != 0) {
    for (const auto& page : shared_pages_[block]) {
      if (page) page->clear();
    }
    stamped_blocks_ &= ~(1U << block);
    repeaters_.erase(repeaters_.lower_bound({block, shared_window}),
                     repeaters_.lower_bound({block + 1, 0}));
  }
  if (listed_.empty() && stamped_blocks_ == 0) ranges_.clear();
}

void Races::forget_global(uint64_t address, uint64_t size) {
  for (const uint64_t end = address + size; address < end;) {
    const uint64_t offset = address % StampPage::size;
    const uint64_t count = std::min(end - address, StampPage::size - offset);
    StampPage& page = reporter_.launch.shadow.region(address).page(address);
    const std::scoped_lock guard(page.lock);
    page.clear(static_cast<uint32_t>(offset), static_cast<uint32_t>(offset + count));
    address += count;
  }
}

void Races::check(const Accesses& all) {
  if (all.origin->stays_unchanged && !all.writes) return;
  if (all.writes && std::exchange(all.origin->overlaps_unchanged, false)) {
    reporter_.launch.omit(fmt::format(
        "races between writes to {} and reads through a const parameter that points there too",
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
  const Job job{all, !all.writes ? Use::read : (site.is_strong ? Use::atomic : Use::write), stamp};
  if (is_shared(all)) {
    if (try_to_list(job)) return;
    stamp_listed();
  }
  this->stamp(job);
}

/// Whether the addresses only rise, or only fall, within each block.
bool Races::are_distinct(const Accesses& all) const {
  return with_simd([&] {
    uint32_t not_rising = 0;
    uint32_t block = all_bits;
    int32_t before = 0;
    each_bit(all.lanes->warps(), [&](uint32_t warp) {
      const int32_t* own = all.indices + size_t{warp} * warp_size;
      const uint32_t bits = (*all.lanes)[warp];
      bool is_first = std::exchange(block, tile_.block_of(warp)) != tile_.block_of(warp);
      if (bits != all_bits) {
        each_bit(bits, [&](uint32_t lane) {
          not_rising |= !std::exchange(is_first, false) && own[lane] <= before ? 1 : 0;
          before = own[lane];
        });
        return;
      }
      not_rising |= !is_first && own[0] <= before ? 1 : 0;
      constexpr size_t half = warp_size / 2;
      for (size_t lane = 0; lane < half; ++lane) {
        not_rising |= static_cast<uint32_t>(own[lane + 1] <= own[lane]) |
                      static_cast<uint32_t>(own[lane + half] <= own[lane + half - 1]);
      }
      before = own[warp_size - 1];
    });
    return not_rising == 0;
  });
}

bool Races::try_to_list(const Job& job) {
  constexpr size_t most_listed = 256;
  constexpr size_t most_ranges = 16;
  const Accesses& all = job.all;
  bool may_conflict = false;
  Range* joined = nullptr;
  for (Range& own : ranges_) {
    const bool is_alike = own.use == job.use;
    if (own.low < all.high && all.low < own.high)
      may_conflict |= !is_alike || job.use == Use::write;
    if (is_alike && ((own.low <= all.high && all.low <= own.high) ||
                     (!joined && ranges_.size() >= most_ranges)))
      joined = &own;
  }
  if (joined) {
    *joined = {std::min(joined->low, all.low), std::max(joined->high, all.high), job.use};
  } else {
    ranges_.push_back({all.low, all.high, job.use});
  }
  const bool has_own_indices = all.vector || all.indices == Addresses::no_indices.data();
  if (may_conflict || !has_own_indices || (job.use == Use::write && !are_distinct(all)))
    return false;
  if (listed_.size() == most_listed) stamp_listed();
  listed_.push_back({all, *all.lanes, job.use, job.stamp});
  if (all.vector) ++all.vector->owners;
  return true;
}

void Races::stamp_listed() {
  for (Listed& own : listed_) {
    own.all.lanes = &own.lanes;
    stamp({own.all, own.use, own.stamp, true});
    tile_.pool.release(own.all.vector);
  }
  listed_.clear();
}

StampPage& Races::page_at(const Accesses& all, uint32_t lane, uint64_t address) {
  if (!is_shared(all)) {
    const uint64_t index = address / GlobalShadow::region_size;
    auto& [known, region] = regions_[index % regions_.size()];
    if (!region || known != index) region = &reporter_.launch.shadow.region(address);
    known = index;
    return region->page(address);
  }
  const uint32_t block = tile_.block_of(lane / warp_size);
  auto& pages = shared_pages_[block];
  const size_t index = address / StampPage::size;
  if (index >= pages.size()) pages.resize(index + 1);
  if (!pages[index]) pages[index] = std::make_unique<StampPage>();
  stamped_blocks_ |= 1U << block;
  return *pages[index];
}

void Races::stamp(const Job& job) {
  const Accesses& all = job.all;
  const bool stores = stores_values(all) && !job.only_records;
  const uint32_t shift = std::min(lowest_bit(all.size), StampPage::largest_shift);
  std::unique_lock<UnguardedLock> guard;
  StampPage* page = nullptr;
  std::pair<uint32_t, uint64_t> page_key;
  all.each_run([&](uint32_t lane, uint32_t count) {
    const uint32_t warp = lane / warp_size;
    // Where many read one address, two of a warp tell as much as all.
    if (count == 1 && job.use != Use::write && lane % warp_size >= 2 && !stores &&
        ((*all.lanes)[warp] >> (lane % warp_size - 2) & 3U) == 3 && !order_.knows_more(warp) &&
        all.address(lane) == all.address(lane - 1) && all.address(lane) == all.address(lane - 2))
      return;
    while (count > 0) {
      const uint64_t address = all.address(lane);
      const std::pair key{is_shared(all) ? warp : 0, address / StampPage::size};
      if (!page || key != page_key) {
        page = &page_at(all, lane, address);
        page_key = key;
        guard = {};
        if (!is_shared(all)) guard = std::unique_lock(page->lock);
        page->refine(shift);
      }
      const auto granule = static_cast<uint32_t>(address % StampPage::size) >> page->shift();
      const uint32_t parts = all.size >> page->shift();
      const uint32_t taken =
          parts > 1 ? 1 : std::min(count, StampLine::size - granule % StampLine::size);
      if (taken > 1 && stamp_run(job, *page, granule, lane, taken)) {
        if (stores) store_early(all, lane, taken);
      } else {
        for (uint32_t own = lane; own < lane + taken; ++own) {
          for (uint32_t part = 0; part < parts; ++part)
            stamp_granule(job, *page, all.address(own) + (part << page->shift()), own);
          if (stores) store_early(all, own, 1);
        }
      }
      lane += taken;
      count -= taken;
    }
  });
}

/// Whether it is plain that the line's stamps under the mask happen before the run's accesses.
bool Races::precedes_run(const StampLine* line, uint32_t mask, Stamp first, uint32_t warp) const {
  mask &= line ? line->mask() : 0;
  if (mask == 0) return true;
  const auto is_own = [&](uint32_t index) {
    return format_.thread(line->at(index) ^ (first + index)) == 0;
  };
  const auto is_past = [&](uint32_t index) {
    const Stamp stamp = line->at(index);
    return order_.precedes_warp(format_.thread(stamp), format_.time(stamp), warp);
  };
  if (line->step() == 1 && is_own(lowest_bit(mask))) return true;
  for (; mask != 0; mask &= mask - 1) {
    if (!is_own(lowest_bit(mask)) && !is_past(lowest_bit(mask))) return false;
  }
  return true;
}

/// False if its granules must be taken one by one.
bool Races::stamp_run(const Job& job, StampPage& page, uint32_t granule, uint32_t lane,
                      uint32_t count) {
  const uint32_t line = granule / StampLine::size;
  const uint32_t index = granule % StampLine::size;
  const uint32_t mask = all_bits >> (StampLine::size - count) << index;
  const Stamp first = job.stamp + order_.thread(lane) - index;
  const auto is_past = [&](Plane plane) {
    return precedes_run(page.find(plane, line), mask, first, lane / warp_size);
  };
  if (!job.only_records) {
    const bool has_scopes = reporter_.launch.instruments.has_block_scope;
    if (!is_past(Plane::writes) ||
        (job.use != Use::read && !(is_past(Plane::reads) && is_past(Plane::other_reads))) ||
        ((job.use != Use::atomic || has_scopes) &&
         !(is_past(Plane::atomics) && is_past(Plane::other_atomics))))
      return false;
  }
  if (job.use == Use::write) {
    page.line(Plane::writes, line).set_run(mask, first);
    return true;
  }
  if (job.use == Use::read && job.all.site->is_strong) return false;
  for (const Plane plane : job.use == Use::read
                               ? std::array{Plane::reads, Plane::other_reads}
                               : std::array{Plane::atomics, Plane::other_atomics}) {
    if (!is_past(plane)) continue;
    page.line(plane, line).set_run(mask, first);
    return true;
  }
  return false;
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

std::pair<uint32_t, uint64_t> Races::repeaters_key(const Accesses& all, uint64_t address,
                                                   uint32_t lane) const {
  return {tile_.block_of(lane / warp_size), address + window_of(all.origin->space)};
}

bool Races::has_repeated(const Accesses& all, uint64_t address, uint32_t lane) const {
  const auto found = repeaters_.find(repeaters_key(all, address, lane));
  if (found == repeaters_.end()) return false;
  const Repeaters& own = found->second;
  return ((own.lanes[lane / warp_size] >> (lane % warp_size)) & 1U) != 0 ||
         precedes(own.first, lane);
}

void Races::stamp_granule(const Job& job, StampPage& page, uint64_t address, uint32_t lane) {
  const Accesses& all = job.all;
  const auto granule = static_cast<uint32_t>(address % StampPage::size) >> page.shift();
  const Stamp own = job.stamp + order_.thread(lane);
  if (!job.only_records) {
    const Stamp written = page.at(Plane::writes, granule);
    const auto is_repeat = [&] {
      const uint64_t offset = address - all.address(lane);
      return written != 0 && stores_values(all) &&
             std::memcmp(&stored_bytes(all, lane)[offset], host_address(all, lane) + offset,
                         size_t{1} << page.shift()) == 0;
    };
    if (conflicts(written, own, lane)) {
      // A store of the value that another thread has stored harms only a different store, as a read
      // does.
      if (is_repeat()) {
        Repeaters& repeaters = repeaters_[repeaters_key(all, address, lane)];
        repeaters.lanes.add(lane / warp_size, 1U << (lane % warp_size));
        if (repeaters.first == 0) repeaters.first = own;
        record(page, Plane::reads, granule, own, lane);
        return;
      }
      if (job.use != Use::read || !has_repeated(all, address, lane))
        report(job, address, lane, written, true);
    }
    for (const Plane plane : {Plane::reads, Plane::other_reads}) {
      const Stamp read = job.use == Use::read ? 0 : page.at(plane, granule);
      if (!conflicts(read, own, lane)) continue;
      const bool was_repeat =
          reporter_.launch.site_of(format_.context(read)).role == Site::Role::store;
      if (!(was_repeat || has_repeated(all, address, lane) ||
            repeaters_.contains(repeaters_key(all, address, lane))) ||
          !is_repeat())
        report(job, address, lane, read, was_repeat);
    }
    for (const Plane plane : {Plane::atomics, Plane::other_atomics}) {
      const Stamp updated = page.at(plane, granule);
      if (conflicts(updated, own, lane) &&
          ((own & format_.strong) != 0 || !order_.has_observed(lane, all.generic_address(lane))))
        report(job, address, lane, updated, true);
    }
  }
  if (job.use == Use::write) {
    page.set(Plane::writes, granule, own);
  } else {
    record(page, job.use == Use::read ? Plane::reads : Plane::atomics, granule, own, lane);
  }
}

/// Into that plane or the next. A stamp that can race with more is kept before one that cannot.
void Races::record(StampPage& page, Plane plane, uint32_t granule, Stamp own, uint32_t lane) {
  const auto next = static_cast<Plane>(plane + 1);
  const auto reach = [&](Stamp stamp) {
    if ((stamp & format_.strong) == 0) return 2;
    return (stamp & format_.block_scoped) != 0 ? 1 : 0;
  };
  const auto is_outdone = [&](Stamp stamp) {
    return stamp == 0 || (reach(stamp) <= reach(own) && precedes(stamp, lane));
  };
  const Stamp first = page.at(plane, granule);
  if (is_outdone(first)) {
    page.set(plane, granule, own);
    return;
  }
  const Stamp second = page.at(next, granule);
  const auto merit = [&](Stamp stamp) {
    return std::pair(reach(stamp), reporter_.launch.numbers.distance(format_.thread(first),
                                                                     format_.thread(stamp)));
  };
  if (is_outdone(second) || merit(own) > merit(second)) page.set(next, granule, own);
}

std::byte* Races::host_address(const Accesses& all, uint32_t lane) const {
  const uint64_t address = all.address(lane);
  if (!is_shared(all)) return Memory::at(address);
  const Memory::Window window = tile_.memory.window(ptx::Space::shared, address, all.size, true);
  return Memory::at(address + window.shift + tile_.memory.offset_of(window, lane / warp_size));
}

std::array<std::byte, 32> Races::stored_bytes(const Accesses& all, uint32_t lane) const {
  const Access& access = all.site->inner.access;
  std::array<std::byte, 40> bytes{};
  for (size_t i = 0; i < access.count; ++i) {
    const uint64_t value =
        Registers::in_lane(tile_.slots[all.site->input(1 + i)], access.width(), lane);
    std::memcpy(&bytes[i * access.size], &value, sizeof value);
  }
  std::array<std::byte, 32> own;
  std::copy_n(bytes.begin(), own.size(), own.begin());
  return own;
}

/// Memory must have the value when the stamp appears, since a second store is compared with it. A
/// strong store is left to its step, which must come after its release.
void Races::store_early(const Accesses& all, uint32_t first, uint32_t count) const {
  if (all.site->is_strong) return;
  std::byte* to = host_address(all, first);
  const Access& access = all.site->inner.access;
  const Register& value = tile_.slots[all.site->input(1)];
  if (access.count == 1 && access.size >= 4 && value.vector &&
      Registers::is_plain(value, access.width())) {
    std::memcpy(to, value.vector->words<std::byte>() + size_t{first} * all.size,
                size_t{count} * all.size);
    return;
  }
  for (uint32_t done = 0; done < count; ++done)
    std::memcpy(to + size_t{done} * all.size, stored_bytes(all, first + done).data(), all.size);
}

void Races::report(const Job& job, uint64_t address, uint32_t lane, Stamp other,
                   bool other_writes) {
  const Accesses& all = job.all;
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
    return Sighting{.finding = std::move(made), .is_in_shared = is_shared(all)};
  };
  // The farthest pair shows the remedy that mends them all.
  reporter_.report({Check::race, all.context, other_context, all.origin->name_hash},
                   uint64_t{3 - distance} << 56U | order_.thread(lane), 1, describe);
}

}  // namespace kp::engine
