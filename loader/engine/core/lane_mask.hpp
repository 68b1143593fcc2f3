#pragma once

#include "engine/elementwise.hpp"

namespace kp::engine {

constexpr uint32_t max_warps = 32;
constexpr uint32_t max_lanes = max_warps * warp_size;
constexpr uint32_t all_bits = ~0U;

inline uint32_t lowest_bit(uint32_t bits) { return static_cast<uint32_t>(std::countr_zero(bits)); }

template <class Visit>
[[gnu::always_inline]] inline void each_bit(uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(lowest_bit(bits));
}

/// A set of a tile's threads. A lane is a thread's index in its tile.
class LaneMask {
 public:
  [[nodiscard]] uint32_t operator[](uint32_t warp) const { return words_[warp]; }
  /// A bit for each warp that has one.
  [[nodiscard]] uint32_t warps() const { return warps_; }
  [[nodiscard]] bool empty() const { return warps_ == 0; }
  [[nodiscard]] uint32_t first() const {
    return lowest_bit(warps_) * warp_size + lowest_bit(words_[lowest_bit(warps_)]);
  }

  void set(uint32_t warp, uint32_t lanes) {
    words_[warp] = lanes;
    warps_ = (warps_ & ~(1U << warp)) | (static_cast<uint32_t>(lanes != 0) << warp);
  }
  void add(uint32_t warp, uint32_t lanes) { set(warp, words_[warp] | lanes); }
  void remove(uint32_t warp, uint32_t lanes) { set(warp, words_[warp] & ~lanes); }

  void add(const LaneMask& other) {
    each_bit(other.warps_, [&](uint32_t warp) { words_[warp] |= other[warp]; });
    warps_ |= other.warps_;
  }
  void remove(const LaneMask& other) {
    each_bit(warps_ & other.warps_, [&](uint32_t warp) { remove(warp, other[warp]); });
  }
  [[nodiscard]] LaneMask among(const LaneMask& other) const {
    LaneMask both;
    each_bit(warps_ & other.warps_, [&](uint32_t at) { both.set(at, words_[at] & other[at]); });
    return both;
  }
  [[nodiscard]] bool is_within(const LaneMask& other) const {
    if ((warps_ & ~other.warps_) != 0) return false;
    uint32_t outside = 0;
    each_bit(warps_, [&](uint32_t warp) { outside |= words_[warp] & ~other[warp]; });
    return outside == 0;
  }

  template <class Visit>
  void each(Visit visit) const {
    each_bit(warps_, [&](uint32_t warp) {
      each_bit(words_[warp], [&](uint32_t bit) { visit(warp * warp_size + bit); });
    });
  }

 private:
  std::array<uint32_t, max_warps> words_{};
  uint32_t warps_ = 0;
};

}  // namespace kp::engine
