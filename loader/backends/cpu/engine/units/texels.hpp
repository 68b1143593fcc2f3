#pragma once

#include "backends/cpu/engine/units/per_lane.hpp"
#include "backends/cpu/engine/units/texture_registry.hpp"

/// How the stored bits of texels become a texture instruction's results. All of it is the
/// arithmetic of an H100, bit for bit.
namespace kp::engine::units {

/// By channel. A stored channel has zeros above its bits.
using Texels = std::array<PerLane<uint32_t>, 4>;

/// Weights, and the fractions of coordinates and levels, are counted in 256ths.
constexpr int32_t whole_weight = 256;

/// A texel that each lane's filter reads.
struct Tap {
  Texels texels;
  /// Negative if the filter does not reach it. Where it has only been rounded to 0, an infinite
  /// texel or a NaN still counts.
  PerLane<int32_t> weight;
};

/// The border's colour, as a texel of the image would store it.
std::array<uint32_t, 4> border_texel(const TextureObject& texture);

/// Turns stored channels into floats or 32-bit integers. One that the image lacks becomes 0.
void convert(const TextureObject& texture, Texels& texels);

/// One channel's weighted texels.
struct FilterSum {
  PerLane<double> value;
  PerLane<int32_t> exponent;  ///< the highest among those texels
};

/// Sums the taps of a texture that is read as floats.
class Filter {
 public:
  explicit Filter(const TextureObject& texture) : texture_(texture) {}

  /// Up to four taps of one slice of one level, which are rounded together.
  void add(std::span<const Tap> taps);
  void finish(Texels& results) const;

 private:
  const TextureObject& texture_;
  std::array<FilterSum, 4> sums_;
  bool is_empty_ = true;
};

/// What `sust.p` stores in a channel.
uint32_t stored_channel(const Image& image, uint32_t value);

}  // namespace kp::engine::units
