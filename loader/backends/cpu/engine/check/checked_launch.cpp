#include "backends/cpu/engine/check/checked_launch.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/check/checker.hpp"
#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {
namespace {

constexpr uint32_t least_time_bits = 4;

uint32_t bits_for(uint64_t count) { return static_cast<uint32_t>(std::bit_width(count - 1)); }

/// With no time left, if the launch has too many threads.
StampFormat format_for(const Grid& grid, ThreadNumbers numbers) {
  constexpr size_t contexts_for_calls = 1 << 14U;
  const Size3& size = grid.launch.grid;
  const uint32_t context_at = numbers.bits + bits_for(uint64_t{size[0]} * size[1] * size[2]);
  const size_t contexts = grid.code.instruments->sites.size() + 1 +
                          (grid.code.routines.size() > 1 ? contexts_for_calls : 0);
  const uint32_t kind_at = context_at + bits_for(contexts);
  const uint32_t time_at = kind_at + 2;
  if (time_at + least_time_bits > 64) return {0, 2, 1, 2, 0};
  return {context_at, time_at, Stamp{1} << kind_at, Stamp{2} << kind_at,
          static_cast<uint32_t>(std::min<uint64_t>(~Stamp{0} >> time_at, all_bits / 2))};
}

}  // namespace

CheckedLaunch::CheckedLaunch(const Grid& launched)
    : grid(launched),
      checking(*grid.launch.checking),
      instruments(*grid.code.instruments),
      numbers{bits_for(aligned(grid.block_threads, warp_size))},
      format(format_for(grid, numbers)) {}

std::optional<uint32_t> CheckedLaunch::users_place(uint32_t place) {
  const std::scoped_lock guard(mutex_);
  for (std::optional at = place; at; at = grid.code.places[*at].caller) {
    const std::string_view file = grid.code.places[*at].file;
    const auto [entry, is_new] = users_files_.try_emplace(file, false);
    if (is_new && !file.empty())
      entry->second = !checking.is_users || checking.is_users(std::string(file));
    if (entry->second) return at;
  }
  return std::nullopt;
}

uint32_t CheckedLaunch::context(const Site& site, uint32_t users_place) {
  const std::scoped_lock guard(mutex_);
  const size_t next = instruments.sites.size() + contexts_.size();
  const Context wanted{site.index, users_place};
  if (const auto known = context_numbers_.find(wanted); known != context_numbers_.end())
    return known->second;
  if (next >= format.strong >> format.context_at) return site.index;
  contexts_.push_back(wanted);
  return context_numbers_[wanted] = static_cast<uint32_t>(next);
}

const Site& CheckedLaunch::site_of(uint32_t context) {
  if (context < instruments.sites.size()) return instruments.sites[context];
  const std::scoped_lock guard(mutex_);
  return instruments.sites[contexts_[context - instruments.sites.size()].first];
}

Event CheckedLaunch::event(uint32_t context, uint64_t thread) {
  const std::scoped_lock guard(mutex_);
  const uint32_t place = site_of(context).place;
  const size_t sites = instruments.sites.size();
  return event_at(place, context < sites ? users_place(place) : contexts_[context - sites].second,
                  thread);
}

Event CheckedLaunch::event_at(uint32_t place, std::optional<uint32_t> users_place,
                              uint64_t thread) {
  const auto& places = grid.code.places;
  const auto line_at = [&](uint32_t at) {
    return SourceLine{std::string(places[at].file), places[at].line};
  };
  // The compiler's own functions have no lines.
  while (const auto caller = places[place].file.empty() ? places[place].caller : std::nullopt)
    place = *caller;
  uint32_t outermost = place;
  while (const auto caller = places[outermost].caller) outermost = *caller;
  Event event{line_at(users_place.value_or(outermost))};
  if (line_at(place) != event.place && !places[place].file.empty()) event.inside = line_at(place);
  const Size3& size = grid.launch.block;
  const uint32_t own = numbers.in_block(thread);
  event.block = grid.block_at(numbers.block_of(thread));
  event.thread = {own % size[0], own / size[0] % size[1], own / size[0] / size[1]};
  return event;
}

bool CheckedLaunch::is_excused(uint32_t context, Check kind) {
  const std::scoped_lock guard(mutex_);
  return checking.is_excused && checking.is_excused(event(context, 0).place, kind);
}

void CheckedLaunch::add(Sighting sighting) {
  sighting.finding.kernel = grid.launch.kernel->name;
  const std::scoped_lock guard(mutex_);
  sightings_.push_back(std::move(sighting));
}

void CheckedLaunch::omit(const std::string& phrase) {
  const std::scoped_lock guard(mutex_);
  if (std::ranges::count(checking.omitted, phrase) == 0) checking.omitted.push_back(phrase);
}

void CheckedLaunch::conclude() {
  const auto key = [](const Finding& own) {
    return std::tie(own.kernel, own.event.place, own.kind, own.what);
  };
  auto& all = checking.findings;
  for (Finding& finding : merge_sightings(std::move(sightings_))) {
    const auto at = std::ranges::lower_bound(all, key(finding), {}, key);
    if (at != all.end() && key(*at) == key(finding)) {
      at->count += finding.count;
    } else {
      all.insert(at, std::move(finding));
    }
  }
}

std::optional<Fault> run_checked(const Launch& launch, WorkerPool& pool) {
  const Kernel& kernel = launch.kernel->program->checked(*launch.kernel);
  if (!kernel.obstacle.empty()) {
    launch.checking->omitted.push_back(
        fmt::format("all of {}: with the checks in it, {}", kernel.name, kernel.obstacle));
    return Grid(launch).run(pool);
  }
  Launch own = launch;
  own.kernel = &kernel;
  Grid grid(own);
  CheckedLaunch checked(grid);
  if (std::ranges::all_of(grid.code.places, &std::string_view::empty, &Place::file))
    checked.omit("which source line a finding is at, since the PTX has no lines. Use -lineinfo");
  grid.observe = [&](Tile& tile) { return std::make_unique<Checker>(tile, checked); };
  std::optional<Fault> fault = grid.run(pool);
  checked.conclude();
  return fault;
}

}  // namespace kp::engine
