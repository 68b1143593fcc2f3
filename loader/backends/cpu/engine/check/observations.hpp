#pragma once

#include "backends/cpu/engine/check/accesses.hpp"
#include "backends/cpu/engine/check/order.hpp"

namespace kp::engine {

/// A tile's latest strong accesses. A strong read comes after the write that it sees, and after the
/// atomics that this has built on, with no fence. That orders nothing at any other address.
class Observations {
 public:
  Observations(Tile& tile, Order& order) : tile_(tile), order_(order) {}

  void restart() { steps_.clear(); }
  void note(const Accesses& all);
  /// Whether the lane comes after a read of the last strong write to its address.
  [[nodiscard]] bool has_seen_last(const Accesses& all, uint32_t lane) const;

 private:
  struct Entry {
    KeptAccesses accesses;
    uint32_t time;
  };

  Tile& tile_;
  Order& order_;
  std::deque<Entry> steps_;  ///< the latest first
};

}  // namespace kp::engine
