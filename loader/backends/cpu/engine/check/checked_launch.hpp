#pragma once

#include "backends/cpu/engine/check/global_shadow.hpp"
#include "backends/cpu/engine/check/order.hpp"
#include "backends/cpu/engine/checking.hpp"

namespace kp::engine {

/// How a launch packs its stamps.
struct StampFormat {
  [[nodiscard]] uint64_t thread(Stamp stamp) const {
    return stamp & ((Stamp{1} << context_at) - 1);
  }
  [[nodiscard]] uint32_t context(Stamp stamp) const {
    return static_cast<uint32_t>((stamp & (strong - 1)) >> context_at);
  }
  [[nodiscard]] uint32_t time(Stamp stamp) const { return static_cast<uint32_t>(stamp >> time_at); }

  uint32_t context_at;
  uint32_t time_at;
  Stamp strong;
  Stamp block_scoped;
  uint32_t last_time;
};

/// A finding, as one core has it.
struct Sighting {
  Finding finding;
  uint64_t rank = 0;  ///< of its example: the least is shown
  bool is_in_shared = false;
  bool is_of_barrier = false;
};

/// What the tiles of one checked launch share. Any thread may use it.
///
/// A *context* is a site, together with the user's line that has led to it through calls. The first
/// ones are the sites themselves.
class CheckedLaunch {
 public:
  explicit CheckedLaunch(const Grid& grid);

  /// The innermost place of the user's own that this one was inlined into, or is.
  std::optional<uint32_t> users_place(uint32_t place);
  uint32_t context(const Site& site, uint32_t users_place);
  const Site& site_of(uint32_t context);
  /// With no action yet.
  Event event(uint32_t context, uint64_t thread);
  Event event_at(uint32_t place, std::optional<uint32_t> users_place, uint64_t thread);
  bool is_excused(uint32_t context, Check kind);

  void add(Sighting sighting);
  void omit(const std::string& phrase);
  /// Gives the Checking one finding for each bug.
  void conclude();

  const Grid& grid;
  Checking& checking;
  const Instruments& instruments;
  const ThreadNumbers numbers;
  const StampFormat format;
  GlobalShadow shadow;
  Releases releases;
  /// Whether it has copied uninitialised bytes to global memory.
  std::atomic<bool> has_spread_poison{false};

 private:
  using Context = std::pair<uint32_t, uint32_t>;  ///< a site and a place

  std::recursive_mutex mutex_;
  std::map<std::string_view, bool> users_files_;
  std::vector<Context> contexts_;
  std::map<Context, uint32_t> context_numbers_;
  std::vector<Sighting> sightings_;
};

/// One finding for each bug, by line.
std::vector<Finding> merge_sightings(std::vector<Sighting> sightings);

}  // namespace kp::engine
