#pragma once

#include <bitset>

#include "backends/cpu/engine/check/accesses.hpp"
#include "backends/cpu/engine/check/stamp.hpp"

namespace kp::engine {

/// One step's accesses, as the search for races takes them.
struct Stamping {
  enum class Use : uint8_t { read, write, atomic };
  using Uses = std::bitset<3>;

  /// The uses that one of this kind can race with, if no atomic has a narrow scope.
  static Uses rivals_of(Use use) {
    return Uses().set().set(static_cast<size_t>(use), use == Use::write);
  }

  const Accesses& all;
  Use use;
  Stamp stamp;  ///< with no thread
  Uses rivals;  ///< whose stamps they must be compared with
  bool records = true;
};

/// The ranges of shared memory that have been used since the last barrier, and the accesses there
/// that have no stamps yet. Until a later step may conflict with those, they are only listed, and
/// most lists end unread.
class AccessList {
 public:
  explicit AccessList(Tile& tile) : tile_(tile) {}

  /// The uses that may race with it, of those that have stamps or of those that are listed.
  [[nodiscard]] Stamping::Uses rivals_of(const Stamping& job, bool are_stamped) const;
  /// False if they must be stamped now, which the caller then does.
  bool try_to_add(const Stamping& job);
  [[nodiscard]] bool is_full() const { return entries_.size() >= 256; }
  /// Hands over each entry to be stamped.
  template <class Visit>
  void drain(Visit visit) {
    for (const Entry& own : entries_) visit(Stamping{own.accesses.get(), own.use, own.stamp});
    entries_.clear();
    for (const Range& range : ranges_[0]) add_range(range, true);
    ranges_[0].clear();
  }
  /// These warps' blocks have passed a barrier.
  void forget(uint32_t warps);

 private:
  struct Entry {
    KeptAccesses accesses;
    Stamping::Use use;
    Stamp stamp;
  };
  struct Range {
    uint64_t low;
    uint64_t high;
    Stamping::Use use;
  };

  void add_range(const Range& range, bool is_stamped);
  [[nodiscard]] bool are_distinct(const Accesses& all) const;

  Tile& tile_;
  std::vector<Entry> entries_;
  std::array<std::vector<Range>, 2> ranges_;  ///< the listed, and the stamped
  uint32_t warps_ = 0;                        ///< that have made the ranges
};

}  // namespace kp::engine
