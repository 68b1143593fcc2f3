#pragma once

#include "backends/cpu/engine/check/checked_launch.hpp"

namespace kp::engine {

/// Counts what one tile finds, and hands it to the launch at the end.
class Reporter {
 public:
  struct Key {
    auto operator<=>(const Key&) const = default;

    Check kind;
    uint32_t context;
    uint32_t other = 0;  ///< a context
    size_t name = 0;     ///< a hash
  };

  Reporter(Tile& its_tile, CheckedLaunch& its_launch)
      : tile(its_tile), launch(its_launch), owners_(launch.instruments.sites.size()) {}

  /// Of a site that the active threads are at.
  uint32_t context(const Site& site) {
    return tile.frame->caller ? context_in_call(site) : site.index;
  }
  /// The user's place that has led the active threads to this one.
  std::optional<uint32_t> users_place(uint32_t place);
  /// Whether the place's own line is in a header of the toolkit or the system.
  bool is_in_library(uint32_t place);
  /// The same for it, or for any call that has led the active threads there.
  bool is_under_library(uint32_t place);
  [[nodiscard]] bool is_on(Check kind) const {
    return launch.checking.checks[static_cast<size_t>(kind)];
  }
  /// Whether the check is on, and the line is not excused from it.
  bool wants(Check kind, uint32_t context);
  Event event(uint32_t context, uint32_t lane, std::string action);

  /// `describe` gives the Sighting, if its rank is the least so far.
  template <class Describe>
  void report(const Key& key, uint64_t rank, uint64_t count, Describe describe) {
    const auto [entry, is_new] = sightings_.try_emplace(key);
    Sighting& own = entry->second;
    count += own.finding.count;
    if (is_new || rank < own.rank) {
      own = describe();
      own.rank = rank;
      own.finding.kind = key.kind;
    }
    own.finding.count = count;
  }
  [[nodiscard]] bool has_sightings() const { return !sightings_.empty(); }
  void finish();

  Tile& tile;
  CheckedLaunch& launch;

 private:
  std::optional<uint32_t> users_place_in_routine(uint32_t place);
  uint32_t context_in_call(const Site& site);

  enum class Owner : uint8_t { unknown, user, library };
  std::vector<Owner> owners_;  ///< by site
  std::unordered_map<uint32_t, std::optional<uint32_t>> users_places_;
  std::unordered_map<uint64_t, uint32_t> contexts_;
  std::unordered_map<uint64_t, bool> wanted_;
  std::map<Key, Sighting> sightings_;
};

}  // namespace kp::engine
