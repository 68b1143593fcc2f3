#pragma once

#include "backends/cpu/engine/check/async_copies.hpp"
#include "backends/cpu/engine/check/barrier_use.hpp"
#include "backends/cpu/engine/check/bounds.hpp"
#include "backends/cpu/engine/check/contents.hpp"

namespace kp::engine {

/// One tile's checks. It passes what the tile does to each of them.
class Checker final : public Observer {
 public:
  Checker(Tile& tile, CheckedLaunch& launch);
  static Checker& of(Tile& tile) { return static_cast<Checker&>(*tile.observer); }

  /// Each does the wrapped step too.
  void load(const Site& site);
  void store(const Site& site);
  void atomic(const Site& site);
  void unit(const Site& site);

  /// For a step that has gone by a value which a bug has made up. Many of those end the launch.
  void count_bad_step();

  void started() override;
  void finished() override;
  void entered(const Frame& callee, const LaneMask& lanes) override;
  void copied_local(uint32_t to, uint32_t from, uint32_t size, const LaneMask& lanes) override;
  void arrived(uint32_t warp, uint32_t barrier) override;
  void passed(uint32_t block, uint32_t barrier, uint32_t warps) override;
  void all_passed() override;
  void warp_synced(uint32_t warp, uint32_t lanes) override;
  void accessed(uint32_t lane, ptx::Space space, uint64_t address, uint32_t size,
                uint32_t alignment, bool writes) override;
  void completed_phase(uint32_t lane) override { order.complete_phase(lane, unit_.mbarrier); }
  void allocated(uint64_t address, uint64_t size) override;
  bool explains(const ThreadFault& fault, const Step* step) override;

  Reporter reporter;
  Origins origins;
  Order order;
  Bounds bounds;
  Contents contents;
  Races races;
  AsyncCopies copies;
  BarrierUse barriers;

 private:
  /// What the WarpFunction in hand has done so far.
  struct UnitState {
    const Site* site = nullptr;
    uint32_t context = 0;
    std::array<Tag, max_warps> poison{};  ///< that a warp has read
    uint32_t sound_warps = 0;             ///< those that have read an initialised word
    uint64_t mbarrier = 0;                ///< the generic address of the last one that it has used
    Accesses destination{};               ///< of the latest asynchronous copy
  };

  template <class Visit>
  bool each_group(const Site& site, bool writes, Visit visit);
  template <class Visit>
  [[gnu::noinline]] bool each_group_by_lane(Accesses all, Visit visit);
  void watch(const Accesses& all);
  void do_step(const Site& site, bool has_refused);
  void unit_access(const Accesses& piece, uint32_t lane);
  [[nodiscard]] Tag poison_of_warp(const Site& site, uint32_t warp) const;
  void tag_unit_outputs(const Site& site, std::span<const Tag> poison);

  Tile& tile_;
  const bool finds_races_;
  LaneMask refused_;
  uint32_t bad_steps_ = 0;
  /// The lanes and the generic addresses of the step in hand, if it acquires.
  std::vector<std::pair<uint32_t, uint64_t>> polled_;
  UnitState unit_;
};

/// Thrown to end a launch that has a finding and cannot go on.
inline ThreadFault explained(uint32_t lane) { return {lane, Fault::Kind::interrupted, ""}; }

}  // namespace kp::engine
