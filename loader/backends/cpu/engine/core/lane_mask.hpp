#pragma once

#include "backends/cpu/engine/elementwise.hpp"

namespace kp::engine {

constexpr uint32_t max_warps = 32;
constexpr uint32_t max_lanes = max_warps * warp_size;
constexpr uint32_t all_bits = ~0U;

inline uint32_t lowest_bit(uint32_t bits) { return static_cast<uint32_t>(std::countr_zero(bits)); }

template <class Visit>
[[gnu::always_inline]] inline void each_bit(uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(lowest_bit(bits));
}

/// Any 8 bytes of a register that has this number in all its lanes.
inline uint64_t repeated(uint64_t number, Width width) {
  if (width == Width::predicate) return number != 0 ? ~uint64_t{0} : 0;
  return width == Width::wide ? number : (number & all_bits) * 0x1'0000'0001;
}

/// A set of a tile's threads. A lane is a thread's index in its tile.
class LaneMask {
 public:
  [[nodiscard]] uint32_t operator[](size_t warp) const { return words_[warp]; }
  /// A bit for each warp that has one.
  [[nodiscard]] uint32_t warps() const { return warps_; }
  [[nodiscard]] bool empty() const { return warps_ == 0; }
  [[nodiscard]] bool has(uint32_t lane) const {
    return ((words_[lane / warp_size] >> (lane % warp_size)) & 1U) != 0;
  }
  [[nodiscard]] uint32_t first() const {
    return lowest_bit(warps_) * warp_size + lowest_bit(words_[lowest_bit(warps_)]);
  }

  void set(uint32_t warp, uint32_t lanes) {
    words_[warp] = lanes;
    warps_ = (warps_ & ~(1U << warp)) | (static_cast<uint32_t>(lanes != 0) << warp);
  }
  void add(uint32_t warp, uint32_t lanes) { set(warp, words_[warp] | lanes); }
  void remove(uint32_t warp, uint32_t lanes) { set(warp, words_[warp] & ~lanes); }

  /// Sets each warp's lanes to what `word` gives for it.
  template <class Word>
  [[gnu::always_inline]] void fill(Word word) {
    uint32_t warps = 0;
    KP_INDEPENDENT_LANES
    for (size_t warp = 0; warp < max_warps; ++warp) {
      words_[warp] = word(warp);
      warps |= lanes::bits[warp] & (0U - static_cast<uint32_t>(words_[warp] != 0));
    }
    warps_ = warps;
  }

  void add(const LaneMask& other) {
    KP_INDEPENDENT_LANES
    for (size_t warp = 0; warp < max_warps; ++warp) words_[warp] |= other[warp];
    warps_ |= other.warps_;
  }
  void remove(const LaneMask& other) {
    if ((warps_ & other.warps_) != 0)
      fill([&](size_t warp) { return words_[warp] & ~other[warp]; });
  }
  [[nodiscard]] LaneMask among(const LaneMask& other) const {
    LaneMask both;
    both.fill([&](size_t warp) { return words_[warp] & other[warp]; });
    return both;
  }
  [[nodiscard]] bool is_within(const LaneMask& other) const {
    if ((warps_ & ~other.warps_) != 0) return false;
    uint32_t outside = 0;
    KP_INDEPENDENT_LANES
    for (size_t warp = 0; warp < max_warps; ++warp) outside |= words_[warp] & ~other[warp];
    return outside == 0;
  }
  /// A bit for each warp that has all 32.
  [[nodiscard]] uint32_t full_warps() const {
    uint32_t full = 0;
    KP_INDEPENDENT_LANES
    for (size_t warp = 0; warp < max_warps; ++warp)
      full |= lanes::bits[warp] & (0U - static_cast<uint32_t>(words_[warp] == all_bits));
    return full;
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
