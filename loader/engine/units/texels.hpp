#pragma once

#include "engine/units/per_lane.hpp"
#include "engine/units/texture_registry.hpp"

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
  PerLane<int32_t> weight;
};

/// The border's colour, as a texel of the image would store it.
std::array<uint32_t, 4> border_texel(const TextureObject& texture);

/// Turns stored channels into floats or 32-bit integers. One that the image lacks becomes 0.
void convert(const TextureObject& texture, Texels& texels);

/// Sums the taps of a texture that is read as floats.
class Filter {
 public:
  explicit Filter(const TextureObject& texture);

  /// Up to four taps of one slice of one level, which are rounded together.
  void add(std::span<const Tap> taps);
  void finish(Texels& results) const;

 private:
  const TextureObject& texture_;
  std::array<PerLane<double>, 4> sums_;
};

/// What `sust.p` stores in a channel.
uint32_t stored_channel(const Image& image, uint32_t value);

}  // namespace kp::engine::units
