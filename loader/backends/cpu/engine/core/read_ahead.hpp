#pragma once

#include "backends/cpu/engine/core/vector.hpp"

namespace kp::engine {

class Addresses;
class Tile;

/// The next 16 bytes of global memory in each lane, for threads that each go through a row of their
/// own, a byte or two at a time.
class ReadAhead {
 public:
  /// Comes wherever a thread may write global memory, or learn that another has.
  void forget() { is_valid_ = false; }

  /// A vector with those bytes of each lane in its low bits, after a shift by `shift`; or null. All
  /// the active warps must be full.
  Vector* find(Tile& tile, const Addresses& all, uint32_t size, uint32_t& shift);

 private:
  static constexpr uint64_t length = 16;

  bool refill(Tile& tile, const Addresses& all, uint32_t size);

  bool is_valid_ = false;
  int credit_ = 2;  ///< how well the recent refills have paid
  uint32_t misses_ = 0;
  uint64_t start_ = 0;
  int64_t scale_ = 0;
  uint32_t warps_ = 0;
  Vector* indices_ = nullptr;
  std::array<Vector*, 4> words_{};
};

}  // namespace kp::engine
