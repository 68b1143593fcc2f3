#pragma once

#include "backends/cpu/engine/check/access_list.hpp"
#include "backends/cpu/engine/check/observations.hpp"
#include "backends/cpu/engine/check/reporter.hpp"
#include "backends/cpu/engine/check/shared_shadow.hpp"

namespace kp::engine {

/// Finds two accesses to the same bytes, one of them a write, of which neither happens before the
/// other. races.cpp has the rules, and race_stamping.cpp the quick ways for plain cases.
class Races {
 public:
  Races(Reporter& reporter, Order& order);

  /// Comes before the step is done.
  void check(const Accesses& accesses);
  /// All that these warps' blocks have done to shared memory is in the past.
  void forget_shared(uint32_t warps);
  void forget_global(uint64_t address, uint64_t size);
  void restart();

 private:
  using Use = Stamping::Use;

  /// How far one step's accesses have come.
  struct Cursor {
    GlobalPage* page = nullptr;
    uint64_t page_index = 0;
    std::unique_lock<UnguardedLock> guard;
    /// In shared memory no other core can see a stamp, so values are stored early only on demand.
    bool defers_stores = false;
    LaneMask unstored;
  };
  /// A block's threads that have stored the value which a granule already had.
  struct Repeaters {
    LaneMask lanes;
    Stamp first = 0;
  };
  using RepeatersKey = std::pair<uint32_t, uint64_t>;  ///< a block and a generic address

  // race_stamping.cpp
  void stamp(const Stamping& job);
  template <class Page, Use Kind>
  void stamp_as(const Stamping& job);
  template <class Page, Use Kind>
  void stamp_lanes(const Stamping& job, Cursor& cursor, uint32_t warp, uint32_t lanes, Past past);
  template <class Page>
  Page& page_at(Cursor& cursor, uint32_t warp, uint64_t address);
  template <Use Kind>
  uint32_t stamp_scattered(const Stamping& job, uint32_t warp, uint32_t lanes, Past past);
  [[gnu::always_inline]] GlobalPage& global_page(uint64_t address) {
    const uint64_t index = address / GlobalShadow::region_size;
    auto& [known, region] = regions_[index % regions_.size()];
    if (!region || known != index) region = &reporter_.launch.shadow.region(address);
    known = index;
    return region->page(address);
  }
  void turn_page(Cursor& cursor, uint64_t address);
  [[nodiscard]] bool reaches_farthest(const Stamping& job) const;
  [[nodiscard]] Past past_of(uint32_t warp) const;
  void store_deferred(const Accesses& all, Cursor& cursor);

  // races.cpp
  using Granule = std::array<Stamp, plane_count>;
  /// Reports the lane's races there, and gives the plane that its stamp belongs in, if any.
  std::optional<Plane> judge(const Stamping& job, const Granule& stamps, uint64_t address,
                             uint32_t size, uint32_t lane);
  [[nodiscard]] std::optional<Plane> plane_to_keep(const Stamping& job, const Granule& stamps,
                                                   Plane plane, uint32_t lane) const;
  [[nodiscard]] bool precedes(Stamp stamp, uint32_t lane) const {
    return order_.precedes(format_.thread(stamp), format_.time(stamp), lane);
  }
  [[nodiscard]] bool conflicts(Stamp stamp, Stamp own, uint32_t lane) const;
  [[nodiscard]] bool has_repeated(const RepeatersKey& key, uint32_t lane) const;
  void report(const Accesses& all, uint64_t address, uint32_t lane, Stamp other, bool other_writes);

  Tile& tile_;
  Reporter& reporter_;
  Order& order_;
  const StampFormat format_;
  const bool has_scopes_;
  AccessList listed_;
  Observations observations_;
  std::vector<SharedPage> shared_pages_;
  size_t block_pages_;
  std::array<size_t, max_warps> first_pages_{};  ///< of each warp's block
  Extent stamped_;                               ///< of shared memory, in any block
  std::array<std::pair<uint64_t, GlobalShadow::Region*>, 128> regions_{};
  std::map<RepeatersKey, Repeaters> repeaters_;
};

}  // namespace kp::engine
