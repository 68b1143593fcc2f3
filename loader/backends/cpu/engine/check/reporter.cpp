#include "backends/cpu/engine/check/reporter.hpp"

#include "backends/cpu/engine/core/grid.hpp"

namespace kp::engine {

std::optional<uint32_t> Reporter::users_place_in_routine(uint32_t place) {
  const auto [entry, is_new] = users_places_.try_emplace(place);
  if (is_new) entry->second = launch.users_place(place);
  return entry->second;
}

std::optional<uint32_t> Reporter::users_place(uint32_t place) {
  for (const Frame* frame = tile.frame;; frame = frame->caller) {
    const auto found = users_place_in_routine(place);
    if (found || !frame->caller) return found;
    place = frame->call->place;
  }
}

bool Reporter::is_in_library(uint32_t place) {
  return !launch.grid.code.places[place].file.empty() && users_place_in_routine(place) != place;
}

bool Reporter::is_under_library(uint32_t place) {
  for (const Frame* frame = tile.frame;; frame = frame->caller) {
    for (std::optional at = place; at; at = launch.grid.code.places[*at].caller) {
      if (is_in_library(*at)) return true;
    }
    if (!frame->caller) return false;
    place = frame->call->place;
  }
}

uint32_t Reporter::context_in_call(const Site& site) {
  Owner& owner = owners_[site.index];
  if (owner == Owner::unknown)
    owner = launch.users_place(site.place) ? Owner::user : Owner::library;
  const auto place = owner == Owner::user ? std::nullopt : users_place(site.place);
  if (!place) return site.index;
  const auto [entry, is_new] = contexts_.try_emplace(uint64_t{site.index} << 32U | *place);
  if (is_new) entry->second = launch.context(site, *place);
  return entry->second;
}

bool Reporter::wants(Check kind, uint32_t context) {
  if (!is_on(kind)) return false;
  const auto [entry, is_new] =
      wanted_.try_emplace(uint64_t{context} * check_count + static_cast<uint64_t>(kind));
  if (is_new) entry->second = !launch.is_excused(context, kind);
  return entry->second;
}

Event Reporter::event(uint32_t context, uint32_t lane, std::string action) {
  Event made = launch.event(context, launch.numbers.of(tile, lane));
  made.action = std::move(action);
  return made;
}

void Reporter::finish() {
  for (auto& [key, sighting] : std::exchange(sightings_, {})) launch.add(std::move(sighting));
}

}  // namespace kp::engine
