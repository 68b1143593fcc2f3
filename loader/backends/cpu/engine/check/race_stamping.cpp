// Stamps a step's accesses. What barriers alone do not settle goes to Races::judge.
#include "backends/cpu/engine/check/races.hpp"
#include "backends/cpu/engine/check/stored_values.hpp"

namespace kp::engine {
namespace {

using StampUse = Stamping::Use;

/// More than shared memory has.
constexpr uint64_t far_apart = 1 << 20U;

/// Whether `is_past` holds for each plane of those uses.
template <class IsPast>
[[gnu::always_inline]] inline bool follows_all(Stamping::Uses rivals, IsPast is_past) {
  const auto has = [=](StampUse use) { return rivals[static_cast<size_t>(use)]; };
  return (!has(StampUse::write) || is_past(of_writes)) &&
         (!has(StampUse::read) || (is_past(of_reads) && is_past(of_other_reads))) &&
         (!has(StampUse::atomic) || (is_past(of_atomics) && is_past(of_other_atomics)));
}

template <StampUse Kind>
constexpr Plane first_plane = Kind == StampUse::read ? of_reads : of_atomics;
template <StampUse Kind>
constexpr Plane second_plane = Kind == StampUse::read ? of_other_reads : of_other_atomics;

/// Whether a run that follows neither of two planes' stamps is farther from the first than the
/// second is. None if that may differ within it.
template <StampUse Kind, class Page>
std::optional<bool> is_farther(const Page& page, const StampRun& run, const Past& past) {
  if (past.knows_more || !page.is_even(first_plane<Kind>, run) ||
      !page.is_even(second_plane<Kind>, run))
    return std::nullopt;
  const auto at = [&](uint32_t lane) -> std::optional<bool> {
    const Stamp own = run.first + lane;
    const Stamp first = page.at(first_plane<Kind>, run.slot + lane * run.stride);
    const Stamp second = page.at(second_plane<Kind>, run.slot + lane * run.stride);
    if ((((first ^ own) | (second ^ own)) & past.kind_bits) != 0 || past.holds(first, own) ||
        past.holds(second, own))
      return std::nullopt;
    return past.distance(first, own) > past.distance(first, second);
  };
  return at(0) == at(run.count - 1) ? at(0) : std::nullopt;
}

/// False if its granules must be taken one by one.
template <StampUse Kind, class Page>
bool stamp_run(const Stamping& job, Page& page, const StampRun& run, const Past& past) {
  const auto is_past = [&](Plane plane) { return page.is_past(plane, run, past); };
  if (!follows_all(job.rivals, is_past)) return false;
  if (!job.records) return true;
  if (Kind == StampUse::write || is_past(first_plane<Kind>)) {
    page.set_run(Kind == StampUse::write ? of_writes : first_plane<Kind>, run);
    return true;
  }
  const std::optional<bool> replaces =
      is_past(second_plane<Kind>) ? true : is_farther<Kind>(page, run, past);
  if (replaces == true) page.set_run(second_plane<Kind>, run);
  return replaces.has_value();
}

/// What Races::plane_to_keep does, where the two stamps are past or of the same kind as the
/// new one; else false. Its choices are not branches, since they cannot be foreseen.
template <StampUse Kind, class Page>
[[gnu::always_inline]] inline bool keep_farthest(Page& page, uint32_t slot, Stamp own,
                                                 const Past& past) {
  const Stamp first = page.at(first_plane<Kind>, slot);
  const Stamp second = page.at(second_plane<Kind>, slot);
  const auto unless = [](bool condition) { return static_cast<Stamp>(condition) - 1; };
  const Stamp keeps_first = unless(past.holds(first, own));
  const Stamp has_second = unless(past.holds(second, own));
  if ((((first ^ own) | (second ^ own)) & keeps_first & has_second & past.kind_bits) != 0)
    return false;
  const Stamp keeps_second =
      keeps_first & has_second & unless(past.distance(first, own) > past.distance(first, second));
  page.set(static_cast<Plane>(first_plane<Kind> + (keeps_first & 1U)), slot,
           own ^ ((own ^ second) & keeps_second));
  return true;
}

/// False unless barriers alone show that there is no race, and where the stamp belongs.
template <StampUse Kind, class Page>
[[gnu::always_inline]] inline bool stamp_plainly(Page& page, uint32_t slot, Stamp own,
                                                 const Past& past, Stamping::Uses rivals,
                                                 bool records) {
  const auto is_past = [&](Plane plane) __attribute__((always_inline)) {
    const Stamp stamp = page.at(plane, slot);
    return (std::is_same_v<Page, GlobalPage> && stamp == 0) || past.holds(stamp, own);
  };
  if (!follows_all(rivals, is_past)) return false;
  if (Kind == StampUse::write) page.set(of_writes, slot, own);
  return Kind == StampUse::write || !records || keep_farthest<Kind>(page, slot, own, past);
}

/// The most common case in scattered shared memory: an access is one granule, and only writes are
/// its rivals. Gives the lanes from the first on for which that does not settle it.
template <bool Writes>
[[gnu::noinline]] uint32_t follow_writes(const Accesses& all, SharedPage* pages, uint32_t warp,
                                         uint32_t lanes, Stamp first, Past past) {
  const uint32_t shift = lowest_bit(all.size);
  const uint64_t base = all.base;
  const int64_t scale = all.scale;
  const int32_t* indices = all.indices + size_t{warp} * warp_size;
  for (; lanes != 0; lanes &= lanes - 1) {
    const uint32_t lane = lowest_bit(lanes);
    const auto address = static_cast<uint32_t>(base + static_cast<uint64_t>(scale * indices[lane]));
    SharedPage& page = pages[address / stamp_page_size];
    const uint32_t granule = address % stamp_page_size >> shift;
    if (page.shift() != shift || !past.holds(page.at(of_writes, granule), first + lane)) break;
    if (Writes) page.set(of_writes, granule, first + lane);
  }
  return lanes;
}

/// Of a warp's reads or atomics in shared memory, those at granules that lack two such stamps of
/// different warps since the last barrier. Only there can a further one tell more.
template <StampUse Kind>
[[gnu::noinline]] uint32_t lanes_with_news(const Accesses& all, const SharedPage* pages,
                                           uint32_t warp, uint32_t lanes, Past past) {
  const uint32_t shift = lowest_bit(all.size);
  const Stamp least = std::max(past.block_floor, Stamp{1});
  const Stamp weaker = Kind == StampUse::read ? past.kind_bits : 0;
  uint32_t news = lanes;
  each_bit(lanes, [&](uint32_t lane) {
    const auto address = static_cast<uint32_t>(all.address(warp * warp_size + lane));
    const SharedPage& page = pages[address / stamp_page_size];
    if (page.shift() != shift) return;
    const Stamp first = page.at(first_plane<Kind>, address % stamp_page_size >> shift);
    const Stamp second = page.at(second_plane<Kind>, address % stamp_page_size >> shift);
    if (std::min(first, second) >= least && ((first | second) & weaker) == 0 &&
        ((first ^ second) & past.thread_bits) >= warp_size)
      news &= ~(1U << lane);
  });
  return news;
}

uint32_t granule_shift(const Accesses& all) {
  return std::min(lowest_bit(all.size), largest_granule_shift);
}

}  // namespace

/// Whether its stamps can race with all that those which they replace could.
bool Races::reaches_farthest(const Stamping& job) const {
  if (job.use == Use::read) return !job.all.site->is_strong;
  return job.use == Use::write || !has_scopes_ || job.all.is_shared();
}

Past Races::past_of(uint32_t warp) const {
  const auto [block_floor, warp_floor] = order_.floors(warp);
  return {format_.thread(~Stamp{0}),
          reporter_.launch.numbers.block_span(),
          Stamp{block_floor} << format_.time_at,
          Stamp{warp_floor} << format_.time_at,
          format_.strong | format_.block_scoped,
          order_.knows_more(warp)};
}

template <class Page>
[[gnu::always_inline]] inline Page& Races::page_at(Cursor& cursor, uint32_t warp,
                                                   uint64_t address) {
  if constexpr (std::is_same_v<Page, SharedPage>) {
    return shared_pages_[first_pages_[warp] + address / stamp_page_size];
  } else {
    if (!cursor.page || cursor.page_index != address / stamp_page_size) turn_page(cursor, address);
    return *cursor.page;
  }
}

void Races::turn_page(Cursor& cursor, uint64_t address) {
  cursor.page_index = address / stamp_page_size;
  cursor.page = &global_page(address);
  cursor.guard = {};
  cursor.guard = std::unique_lock(cursor.page->lock);
}

void Races::store_deferred(const Accesses& all, Cursor& cursor) {
  cursor.unstored.each([&](uint32_t lane) { store_early(tile_, all, lane, 1); });
  cursor.defers_stores = false;
}

/// For accesses that lie far apart. Each would wait for its page and then for its stamps, and a
/// lock holds up all that is behind it, so a warp's are fetched first. Gives the lanes that are not
/// plain.
template <Races::Use Kind>
uint32_t Races::stamp_scattered(const Stamping& job, uint32_t warp, uint32_t lanes, Past past) {
  const Accesses all = job.all;
  const Stamping::Uses rivals = job.rivals;
  const bool stores = Kind == Use::write && all.is_store();
  const uint32_t shift = granule_shift(all);
  const Stamp first = job.stamp + order_.thread(warp * warp_size);
  std::array<GlobalPage*, warp_size> pages;
  std::array<uint32_t, warp_size> granules;
  for (uint32_t left = lanes; left != 0; left &= left - 1) {
    const uint32_t lane = lowest_bit(left);
    const uint64_t address = all.address(warp * warp_size + lane);
    pages[lane] = &global_page(address);
    granules[lane] = static_cast<uint32_t>(address % stamp_page_size) >> shift;
    pages[lane]->prefetch();
    if (stores) prefetch_to_write(Memory::at(address));
  }
  each_bit(lanes, [&](uint32_t lane) { pages[lane]->prefetch_stamps(granules[lane]); });
  for (uint32_t left = lanes; left != 0; left &= left - 1) {
    const uint32_t lane = lowest_bit(left);
    GlobalPage& page = *pages[lane];
    const std::scoped_lock guard(page.lock);
    page.refine(shift);
    page.is_scattered = true;
    if (all.size >> page.shift() != 1 ||
        !stamp_plainly<Kind>(page, page.slot_of(granules[lane]), first + lane, past, rivals, true))
      continue;
    if (stores) store_one_early(tile_, all, warp * warp_size + lane);
    lanes &= ~(1U << lane);
  }
  return lanes;
}

template <class Page, Races::Use Kind>
void Races::stamp_lanes(const Stamping& job, Cursor& cursor, uint32_t warp, uint32_t lanes,
                        Past past) {
  const Accesses all = job.all;
  const bool stores = Kind == Use::write && all.is_store() && job.rivals.any();
  const Stamping::Uses rivals = job.rivals;
  const bool records = job.records;
  const bool is_plain =
      Kind == Use::write || !records || (!past.knows_more && reaches_farthest(job));
  const Stamp first = job.stamp + order_.thread(warp * warp_size);
  const uint32_t least_shift = granule_shift(all);
  // Where many use one address, two of a warp tell as much as all.
  if (Kind != Use::write && is_plain && !past.knows_more && !all.is_store()) {
    const uint32_t repeats = all.lanes_with_step(warp, 0);
    lanes &= ~(repeats & repeats << 1U);
  }
  uint32_t left = lanes;
  if (all.is_shared() && rivals == Stamping::Uses().set(static_cast<size_t>(Use::write)) &&
      (Kind == Use::write ? cursor.defers_stores : !records))
    left = follow_writes<Kind == Use::write>(all, &shared_pages_[first_pages_[warp]], warp, lanes,
                                             first, past);
  if (Kind != Use::write && all.is_shared() && rivals.none() && !past.knows_more)
    left = lanes_with_news<Kind>(all, &shared_pages_[first_pages_[warp]], warp, lanes, past);
  if (is_plain && all.high - all.low >= far_apart) {
    cursor.page = nullptr;
    cursor.guard = {};
    left = stamp_scattered<Kind>(job, warp, lanes, past);
  }
  for (; left != 0; left &= left - 1) {
    const uint32_t lane = warp * warp_size + lowest_bit(left);
    const Stamp own = first + lowest_bit(left);
    const uint64_t address = all.address(lane);
    Page& page = page_at<Page>(cursor, warp, address);
    page.refine(least_shift);
    const uint32_t size = 1U << page.shift();
    auto granule = static_cast<uint32_t>(address % stamp_page_size) >> page.shift();
    for (uint32_t done = 0; done < all.size; done += size, ++granule) {
      const uint32_t slot = page.slot_of(granule);
      if (is_plain && stamp_plainly<Kind>(page, slot, own, past, rivals, records)) [[likely]]
        continue;
      if (stores && cursor.defers_stores) {
        cursor.unstored.add(warp, lanes & ~left);
        store_deferred(all, cursor);
      }
      Granule stamps;
      for (uint32_t plane = 0; plane < plane_count; ++plane)
        stamps[plane] = page.at(static_cast<Plane>(plane), slot);
      if (const auto plane = judge(job, stamps, address + done, size, lane))
        page.set(*plane, slot, own);
    }
    if (stores && !cursor.defers_stores) store_early(tile_, all, lane, 1);
  }
  if (stores) cursor.unstored.add(warp, lanes);
}

template <class Page, Races::Use Kind>
void Races::stamp_as(const Stamping& job) {
  const Accesses& all = job.all;
  const bool stores = Kind == Use::write && all.is_store() && job.rivals.any();
  const bool takes_runs = !job.records || reaches_farthest(job);
  Cursor cursor{.defers_stores = all.is_shared()};
  each_bit(all.lanes->warps(), [&](uint32_t warp) {
    uint32_t singles = (*all.lanes)[warp];
    const Past past = past_of(warp);
    const auto take_run = [&](uint32_t lane, uint32_t count) {
      for (uint32_t taken = 0; count > 0; lane += taken, count -= taken) {
        const uint64_t address = all.address(lane);
        Page& page = page_at<Page>(cursor, warp, address);
        page.refine(granule_shift(all));
        if (all.size >> page.shift() > 1) return;
        const auto granule = static_cast<uint32_t>(address % stamp_page_size) >> page.shift();
        const StampRun run = page.place(
            {granule, count, all.stride >> page.shift(), job.stamp + order_.thread(lane)});
        taken = run.count;
        if (!stamp_run<Kind>(job, page, run, past)) continue;
        if (stores && !cursor.defers_stores) store_early(tile_, all, lane, taken);
        singles &= ~(all_bits >> (warp_size - taken) << (lane % warp_size));
      }
    };
    if (takes_runs) all.each_long_run(warp, take_run);
    if (stores && cursor.defers_stores) cursor.unstored.set(warp, (*all.lanes)[warp] & ~singles);
    if (singles != 0) stamp_lanes<Page, Kind>(job, cursor, warp, singles, past);
  });
}

void Races::stamp(const Stamping& job) {
  const auto in_pages = [&]<class Page>(Page* /*type*/) {
    switch (job.use) {
      case Use::read: stamp_as<Page, Use::read>(job); break;
      case Use::write: stamp_as<Page, Use::write>(job); break;
      case Use::atomic: stamp_as<Page, Use::atomic>(job); break;
    }
  };
  if (!job.all.is_shared()) {
    in_pages(static_cast<GlobalPage*>(nullptr));
    return;
  }
  stamped_ = {stamped_.end == 0 ? job.all.low : std::min(stamped_.begin, job.all.low),
              std::max(stamped_.end, job.all.high)};
  in_pages(static_cast<SharedPage*>(nullptr));
}

}  // namespace kp::engine
