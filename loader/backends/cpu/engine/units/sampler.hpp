#pragma once

#include <algorithm>
#include <cmath>

#include "backends/cpu/engine/units/texels.hpp"

namespace kp::engine::units {

/// Rounded towards zero, as a GPU takes a mipmap's levels.
inline int32_t in_256ths(float level) {
  return std::isnan(level) ? 0
                           : static_cast<int32_t>(std::clamp(level, -1e3F, 1e3F) * whole_weight);
}

/// Where each lane reads a texture. A coordinate or an offset that an instruction lacks is 0.
struct Points {
  std::array<PerLane<float>, 3> coordinates{};
  std::array<PerLane<int32_t>, 3> offsets{};
  PerLane<int32_t> slice{};  ///< the layer, or `6 * layer + face`; within the image
  PerLane<int32_t> level{};  ///< in 256ths, with any bias, and not yet clamped
};

/// Finds and reads the texels of one texture for some lanes of a warp.
class Sampler {
 public:
  Sampler(const Warp& warp, uint32_t lanes, const TextureObject& texture);

  /// `tex` with float coordinates.
  void sample(const Points& points, Texels& results) const;
  /// `tld4`: one channel of the four texels that a linear filter would read.
  void gather(const Points& points, uint32_t channel, Texels& results) const;
  /// `tex` with an integer x, y and slice. It gives zeros outside the image.
  void fetch(const std::array<PerLane<int32_t>, 3>& indices, Texels& results) const;

 private:
  enum class Mode : uint8_t { nearest, linear, gather };
  /// Along one axis: the two texels, each negative if it is the border, and the second's weight.
  struct Span {
    std::array<PerLane<int32_t>, 2> index;
    PerLane<int32_t> weight;
  };
  using Spans = std::array<Span, 3>;

  [[nodiscard]] PerLane<int32_t> clamped_levels(const Points& points, bool blends) const;
  void find_span(const Points& points, size_t axis, uint32_t size, Mode mode, Span& span) const;
  void find_spans(const Points& points, const Image::Level& level, Mode mode, Spans& spans) const;
  void read_nearest(const Points& points, const Image::Level& level, uint32_t lanes,
                    Texels& results) const;
  void add_level(const Points& points, const Image::Level& level, const PerLane<int32_t>& share,
                 Filter& filter) const;
  /// Reads the texel at one corner of the spans: a bit for each axis, x lowest.
  void read_corner(const Image::Level& level, const Spans& spans, size_t corner, uint32_t lanes,
                   Texels& texels) const;
  /// Where an index is negative it gives the border, or else zeros. Other lanes get any texel.
  void read(const Image::Level& level, const PerLane<int32_t>& x, const PerLane<int32_t>& y,
            const PerLane<int32_t>& slice, uint32_t lanes, bool has_border, Texels& texels) const;

  const Warp& warp_;
  uint32_t lanes_;
  const TextureObject& texture_;
  size_t axes_;
  bool normalized_;
  bool seamless_;
};

}  // namespace kp::engine::units
