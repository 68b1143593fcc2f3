// Decides which sightings are one bug.
#include <numeric>

#include "backends/cpu/engine/check/checked_launch.hpp"

namespace kp::engine {
namespace {

bool is_unnamed(const Finding& finding) {
  return finding.what.empty() || finding.what.starts_with("a ") || finding.what.starts_with("an ");
}

bool have_one_object(const Finding& a, const Finding& b) {
  return a.what == b.what && !is_unnamed(a);
}

bool is_at(const Finding& finding, const SourceLine& line) {
  return finding.event.place == line || (finding.other && finding.other->place == line);
}

bool are_one_bug(const Finding& a, const Finding& b) {
  if (a.kind != b.kind) return false;
  if (a.event.place == b.event.place) return true;
  switch (a.kind) {
    case Check::race: return is_at(a, b.event.place) || (b.other && is_at(a, b.other->place));
    case Check::uninitialized:
      return have_one_object(a, b) || (a.other && b.other && a.other->place == b.other->place);
    case Check::sync: return false;
    default: return have_one_object(a, b) && a.index == b.index;
  }
}

/// Whether the first would go once the second is mended.
bool follows_from(const Sighting& effect, const Sighting& cause) {
  const Check kind = cause.finding.kind;
  if (effect.finding.kind == Check::race) return effect.is_in_shared && cause.is_of_barrier;
  if (effect.finding.kind != Check::uninitialized) return false;
  if (cause.is_of_barrier) return effect.is_in_shared;
  return kind != Check::uninitialized && kind != Check::sync &&
         effect.finding.what == cause.finding.what;
}

}  // namespace

std::vector<Finding> merge_sightings(std::vector<Sighting> sightings) {
  std::ranges::sort(sightings, {}, [](const Sighting& own) {
    const bool is_race = own.finding.kind == Check::race;
    return std::tuple(is_race ? own.rank >> 56U : 0, own.finding.event.place, own.rank,
                      own.finding.what,
                      own.finding.other ? own.finding.other->place : SourceLine());
  });
  std::vector<size_t> leaders(sightings.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader = [&](size_t index) {
    while (leaders[index] != index) index = leaders[index];
    return index;
  };
  std::vector<bool> is_effect(sightings.size());
  for (size_t i = 0; i < sightings.size(); ++i) {
    is_effect[i] = std::ranges::any_of(
        sightings, [&](const Sighting& cause) { return follows_from(sightings[i], cause); });
    for (size_t j = 0; j < i && !is_effect[i]; ++j) {
      if (is_effect[j] || !are_one_bug(sightings[j].finding, sightings[i].finding)) continue;
      const size_t a = leader(i);
      const size_t b = leader(j);
      leaders[std::max(a, b)] = std::min(a, b);
    }
  }
  for (size_t i = 0; i < sightings.size(); ++i) {
    if (leader(i) == i) continue;
    Finding& whole = sightings[leader(i)].finding;
    const Finding& part = sightings[i].finding;
    whole.count += part.count;
    const auto mention = [&](const SourceLine& line) {
      if (!is_at(whole, line) && std::ranges::count(whole.also, line) == 0)
        whole.also.push_back(line);
    };
    mention(part.event.place);
    if (part.kind == Check::race && part.other) mention(part.other->place);
    std::ranges::sort(whole.also);
  }
  std::vector<Finding> findings;
  for (size_t i = 0; i < sightings.size(); ++i) {
    if (leader(i) == i && !is_effect[i]) findings.push_back(std::move(sightings[i].finding));
  }
  return findings;
}

}  // namespace kp::engine
