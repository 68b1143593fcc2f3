#pragma once

#include "engine/check/accesses.hpp"
#include "engine/check/stamp.hpp"

namespace kp::engine {

/// One step's accesses, as the search for races takes them.
struct Stamping {
  enum class Use : uint8_t { read, write, atomic };

  const Accesses& all;
  Use use;
  Stamp stamp;                ///< with no thread
  bool only_records = false;  ///< whether they are known to race with none so far
};

/// Accesses to shared memory that have no stamps yet. Until two steps may conflict, which their
/// ranges tell, they are only listed, and most lists end unread at the block's next barrier.
class AccessList {
 public:
  explicit AccessList(Tile& tile) : tile_(tile) {}

  /// False if they may race with those since the last barrier, or among themselves.
  bool try_to_add(const Stamping& job);
  [[nodiscard]] bool is_full() const { return entries_.size() >= 256; }
  /// Hands over each entry, and keeps the ranges.
  template <class Visit>
  void drain(Visit visit) {
    for (Entry& own : entries_) {
      own.all.lanes = &own.lanes;
      visit(Stamping{own.all, own.use, own.stamp, true});
      tile_.pool.release(own.all.vector);
    }
    entries_.clear();
  }
  /// These warps' blocks have passed a barrier.
  void forget(uint32_t warps);

 private:
  struct Entry {
    Accesses all;
    LaneMask lanes;
    Stamping::Use use;
    Stamp stamp;
  };
  struct Range {
    uint64_t low;
    uint64_t high;
    Stamping::Use use;
  };

  [[nodiscard]] bool are_distinct(const Accesses& all) const;

  Tile& tile_;
  std::vector<Entry> entries_;
  std::vector<Range> ranges_;
  uint32_t warps_ = 0;  ///< that have made the ranges
};

}  // namespace kp::engine
