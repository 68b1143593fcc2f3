#pragma once

#include "engine/check/accesses.hpp"
#include "engine/check/reporter.hpp"

namespace kp::engine {

/// Finds two accesses to the same bytes, one of them a write, of which neither happens before the
/// other.
///
/// Stamps of shared memory last until the block's next barrier. Until two steps may conflict there,
/// which their ranges tell, they are only listed, and most lists end unread.
class Races {
 public:
  Races(Reporter& reporter, Order& order)
      : tile_(reporter.tile), reporter_(reporter), order_(order), format_(reporter.launch.format) {}

  /// Comes before the step is done.
  void check(const Accesses& accesses);
  /// All of a block's accesses to shared memory are in the past.
  void forget_block(uint32_t block);
  void forget_shared();
  void restart();
  void forget_global(uint64_t address, uint64_t size);

 private:
  enum class Use : uint8_t { read, write, atomic };
  using Plane = StampPage::Plane;

  /// The accesses in hand.
  struct Job {
    const Accesses& all;
    Use use;
    Stamp stamp;  ///< with no thread
    bool only_records = false;
  };
  struct Listed {
    Accesses all;
    LaneMask lanes;
    Use use;
    Stamp stamp;
  };
  struct Range {
    uint64_t low;
    uint64_t high;
    Use use;
  };
  /// A block's threads that have stored the value which a granule already had.
  struct Repeaters {
    LaneMask lanes;
    Stamp first = 0;
  };

  bool try_to_list(const Job& job);
  [[nodiscard]] bool are_distinct(const Accesses& all) const;
  void stamp_listed();
  void stamp(const Job& job);
  StampPage& page_at(const Accesses& all, uint32_t lane, uint64_t address);
  bool stamp_run(const Job& job, StampPage& page, uint32_t granule, uint32_t lane, uint32_t count);
  [[nodiscard]] bool precedes_run(const StampLine* line, uint32_t mask, Stamp first,
                                  uint32_t warp) const;
  void stamp_granule(const Job& job, StampPage& page, uint64_t address, uint32_t lane);
  void record(StampPage& page, Plane plane, uint32_t granule, Stamp own, uint32_t lane);
  [[nodiscard]] bool precedes(Stamp stamp, uint32_t lane) const {
    return order_.precedes(format_.thread(stamp), format_.time(stamp), lane);
  }
  [[nodiscard]] bool conflicts(Stamp stamp, Stamp own, uint32_t lane) const;
  [[nodiscard]] bool has_repeated(const Accesses& all, uint64_t address, uint32_t lane) const;
  [[nodiscard]] std::pair<uint32_t, uint64_t> repeaters_key(const Accesses& all, uint64_t address,
                                                            uint32_t lane) const;
  [[nodiscard]] std::byte* host_address(const Accesses& all, uint32_t lane) const;
  [[nodiscard]] std::array<std::byte, 32> stored_bytes(const Accesses& all, uint32_t lane) const;
  void store_early(const Accesses& all, uint32_t first, uint32_t count) const;
  void report(const Job& job, uint64_t address, uint32_t lane, Stamp other, bool other_writes);

  Tile& tile_;
  Reporter& reporter_;
  Order& order_;
  const StampFormat format_;
  std::vector<Listed> listed_;
  std::vector<Range> ranges_;
  std::array<std::vector<std::unique_ptr<StampPage>>, max_warps> shared_pages_;  ///< by block
  uint32_t stamped_blocks_ = 0;
  std::array<std::pair<uint64_t, GlobalShadow::Region*>, 16> regions_{};
  std::map<std::pair<uint32_t, uint64_t>, Repeaters> repeaters_;  ///< by block and generic address
};

}  // namespace kp::engine
