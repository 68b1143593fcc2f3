#include "backends/cpu/engine/units/sampler.hpp"

#include <cstring>

#include "backends/cpu/engine/arithmetic/floats.hpp"
#include "backends/cpu/engine/units/cubemap.hpp"

namespace kp::engine::units {
namespace {

using Indices = PerLane<int32_t>;

/// A GPU keeps a line as a plane of one row, and so a border in y shows in it.
size_t axes_of(Image::Geometry geometry) {
  if (geometry == Image::Geometry::layered_line) return 1;
  return geometry == Image::Geometry::volume ? 3 : 2;
}

/// Coordinates in 512ths of a texel, rounded down.
Indices fixed_point(const PerLane<float>& coordinates, uint32_t size, bool normalized,
                    bool repeats) {
  constexpr float far = 0x1p20F;
  const auto numbers = per_lane([&](size_t lane) {
    const float given = flushed(coordinates[lane]);
    return std::isnan(given) ? 0.0F : std::min(std::max(given, -0x1p30F), 0x1p30F);
  });
  if (!normalized) {
    return per_lane([&](size_t lane) {
      return static_cast<int32_t>(std::floor(std::min(std::max(numbers[lane], -far), far) * 512));
    });
  }
  // A normalized one keeps 21 bits of fraction, and more in a large image.
  const auto steps = static_cast<float>(std::max(std::bit_ceil(size) << 8, 1U << 21));
  const double scale = 512.0 * size / steps;
  const float periods = repeats ? 0.5F : 0.0F;
  return per_lane([&](size_t lane) {
    const double whole = 2 * std::floor(numbers[lane] * periods) * steps;
    const double place = (std::floor(numbers[lane] * steps) - whole) * scale;
    return static_cast<int32_t>(std::floor(std::min(std::max(place, -512.0 * far), 512.0 * far)));
  });
}

/// Brings indices inside an axis, or makes them negative for the border.
void apply_address_mode(Indices& indices, uint32_t mode, int32_t size) {
  if (mode == KP_CLAMP) {
    set_lanes(indices, [&](size_t lane) { return std::min(std::max(indices[lane], 0), size - 1); });
  } else if (mode == KP_BORDER) {
    set_lanes(indices, [&](size_t lane) { return indices[lane] < size ? indices[lane] : -1; });
  } else {
    const int32_t period = mode == KP_WRAP ? size : 2 * size;
    set_lanes(indices, [&](size_t lane) {
      const float turns =
          std::floor(static_cast<float>(indices[lane]) / static_cast<float>(period));
      const int32_t index = indices[lane] - static_cast<int32_t>(turns) * period;
      return index < size ? index : period - 1 - index;
    });
  }
}

int32_t part_of(int32_t whole, int32_t weight) { return (whole * weight + 128) >> 8; }

/// Deals a slice's share out to its four corners, each in whole 256ths.
void set_weights(const Indices& share, const Indices& x, const Indices& y,
                 std::array<Tap, 4>& taps) {
  KP_INDEPENDENT_LANES
  for (size_t lane = 0; lane < warp_size; ++lane) {
    const int32_t right = part_of(share[lane], x[lane]);
    const int32_t left = share[lane] - right;
    taps[0].weight[lane] = part_of(left, whole_weight - y[lane]);
    taps[3].weight[lane] = part_of(right, y[lane]);
    taps[1].weight[lane] = right - taps[3].weight[lane];
    taps[2].weight[lane] = left - taps[0].weight[lane];
  }
}

template <class Channel, uint32_t Channels>
void copy_texels(const std::byte* first, const PerLane<uint64_t>& offsets, Texels& texels) {
  with_simd([&, first] {
    PerLane<std::array<Channel, Channels>> stored;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < warp_size; ++lane)
      std::memcpy(&stored[lane], first + offsets[lane], sizeof stored[lane]);
    KP_INDEPENDENT_LANES
    for (size_t lane = 0; lane < warp_size; ++lane) {
#pragma GCC unroll 4
      for (size_t channel = 0; channel < Channels; ++channel)
        texels[channel][lane] = stored[lane][channel];
    }
  });
}

template <class Channel>
constexpr std::array texel_copiers{copy_texels<Channel, 1>, copy_texels<Channel, 2>,
                                   copy_texels<Channel, 4>};

bool is_outside(int32_t index, uint32_t size) { return static_cast<uint32_t>(index) >= size; }

/// Only three texels meet at a cube's corner, so the weight of the fourth goes to them.
void share_missing_corner(const std::array<Indices, 2>& x, const std::array<Indices, 2>& y,
                          uint32_t size, std::array<Tap, 4>& taps) {
  for (size_t lane = 0; lane < warp_size; ++lane) {
    for (size_t corner = 0; corner < taps.size(); ++corner) {
      if (!is_outside(x[corner & 1][lane], size) || !is_outside(y[corner >> 1][lane], size))
        continue;
      const int32_t weight = std::exchange(taps[corner].weight[lane], -1);
      const int32_t third = (weight + 1) / 3;
      taps[corner ^ 1].weight[lane] += third;
      taps[corner ^ 2].weight[lane] += third;
      taps[corner ^ 3].weight[lane] += weight - 2 * third;
    }
  }
}

}  // namespace

Sampler::Sampler(const Warp& warp, uint32_t lanes, const TextureObject& texture)
    : warp_(warp),
      lanes_(lanes),
      texture_(texture),
      axes_(axes_of(texture.image.geometry)),
      normalized_(texture.sampling.normalized || texture.is_cubemap() ||
                  texture.image.is_mipmapped),
      seamless_(texture.sampling.seamless_cubemap && texture.is_cubemap()) {}

Indices Sampler::clamped_levels(const Points& points, bool blends) const {
  const Sampling& sampling = texture_.sampling;
  const auto last = static_cast<int32_t>(texture_.image.levels.size() - 1) * whole_weight;
  const int32_t high = std::clamp(in_256ths(sampling.max_level), 0, last);
  const int32_t low = std::clamp(in_256ths(sampling.min_level), 0, high);
  return per_lane([&](size_t lane) {
    const int32_t level = std::min(std::max(points.level[lane], low), high);
    return blends ? level : (level + whole_weight / 2) & -whole_weight;
  });
}

void Sampler::find_span(const Points& points, size_t axis, uint32_t size, Mode mode,
                        Span& span) const {
  uint32_t address = texture_.sampling.address[axis];
  if (!normalized_ && address != KP_BORDER) address = KP_CLAMP;
  const auto count = static_cast<int32_t>(size);
  const Indices& offsets = points.offsets[axis];
  Indices place = fixed_point(points.coordinates[axis], size, normalized_,
                              !seamless_ && (address == KP_WRAP || address == KP_MIRROR));
  if (mode == Mode::nearest) {
    set_lanes(span.index[0], [&](size_t lane) { return (place[lane] >> 9) + offsets[lane]; });
    apply_address_mode(span.index[0], seamless_ ? uint32_t{KP_CLAMP} : address, count);
    span.weight.fill(0);
    return;
  }

  // From here on it is in 256ths, from the middle of the first texel.
  set_lanes(place,
            [&](size_t lane) { return ((place[lane] + 1) >> 1) + 256 * offsets[lane] - 128; });
  if (seamless_ || (mode == Mode::linear && address == KP_CLAMP)) {
    const int32_t margin = seamless_ ? 128 : 0;
    set_lanes(place, [&](size_t lane) {
      return std::min(std::max(place[lane], -margin), 256 * (count - 1) + margin);
    });
  }
  set_lanes(span.weight, [&](size_t lane) { return place[lane] & 255; });
  for (size_t side = 0; side < 2; ++side) {
    set_lanes(span.index[side],
              [&](size_t lane) { return (place[lane] >> 8) + static_cast<int32_t>(side); });
    if (!seamless_) apply_address_mode(span.index[side], address, count);
  }
}

void Sampler::find_spans(const Points& points, const Image::Level& level, Mode mode,
                         Spans& spans) const {
  with_simd([&] {
    for (size_t axis = 0; axis < axes_; ++axis)
      find_span(points, axis, level.size[axis], mode, spans[axis]);
    if (axes_ < 2) spans[1] = {};
    if (axes_ == 3) return;
    spans[2].index[0] = points.slice;
    spans[2].weight.fill(0);
  });
}

void Sampler::read(const Image::Level& level, const Indices& x, const Indices& y,
                   const Indices& slice, uint32_t lanes, bool has_border, Texels& texels) const {
  const Image& image = texture_.image;
  PerLane<uint64_t> offsets;
  uint32_t inside = 0;
  // The other lanes read the first texel.
  with_simd([&, height = level.size[1], row_bytes = level.row_bytes,
             shift = std::countr_zero(texture_.texel_size())] {
    const auto kept = per_lane([&](size_t lane) {
      return (lanes & lanes::bits[lane]) != 0
                 ? ~static_cast<uint32_t>((x[lane] | y[lane] | slice[lane]) >> 31)
                 : 0U;
    });
    inside = lanes_where([&](size_t lane) { return kept[lane] != 0; });
    set_lanes(offsets, [&](size_t lane) {
      const uint32_t row =
          static_cast<uint32_t>(slice[lane]) * height + static_cast<uint32_t>(y[lane]);
      return (row & kept[lane]) * row_bytes +
             (uint64_t{static_cast<uint32_t>(x[lane]) & kept[lane]} << shift);
    });
  });
  if (inside != 0) {
    if (!image.owner) texture_.check_reads(warp_, level, offsets);
    static constexpr std::array copiers{texel_copiers<uint8_t>, texel_copiers<uint16_t>,
                                        texel_copiers<uint32_t>};
    copiers[image.channel_size / 2][image.channels / 2](level.texels, offsets, texels);
    if (inside == lanes) return;
  }
  const auto outside = has_border ? border_texel(texture_) : std::array<uint32_t, 4>();
  for (uint32_t channel = 0; channel < image.channels; ++channel) {
    for (size_t lane = 0; lane < warp_size; ++lane) {
      if ((inside & lanes::bits[lane]) == 0) texels[channel][lane] = outside[channel];
    }
  }
}

void Sampler::read_corner(const Image::Level& level, const Spans& spans, size_t corner,
                          uint32_t lanes, Texels& texels) const {
  const Indices& x = spans[0].index[corner & 1];
  const Indices& y = spans[1].index[corner >> 1 & 1];
  const Indices& slice = spans[2].index[corner >> 2];
  if (!seamless_) return read(level, x, y, slice, lanes, true, texels);

  std::array folded{x, y, slice};
  const auto size = static_cast<int32_t>(level.size[0]);
  for (size_t lane = 0; lane < warp_size; ++lane) {
    if (!is_outside(x[lane], level.size[0]) && !is_outside(y[lane], level.size[1])) continue;
    const Face face(slice[lane] % 6);
    folded[2][lane] += face.fold(folded[0][lane], folded[1][lane], size).index() - face.index();
  }
  read(level, folded[0], folded[1], folded[2], lanes, false, texels);
}

void Sampler::add_level(const Points& points, const Image::Level& level, const Indices& share,
                        Filter& filter) const {
  Spans spans;
  find_spans(points, level, texture_.sampling.linear ? Mode::linear : Mode::nearest, spans);
  // A lane's filter reaches the second texel along an axis unless it is just on the first.
  std::array<uint32_t, 3> between{};
  uint32_t sharers = 0;
  with_simd([&] {
    sharers = lanes_ & lanes_where([&](size_t lane) { return share[lane] != 0; });
    for (size_t axis = 0; axis < axes_; ++axis)
      between[axis] = lanes_where([&](size_t lane) { return spans[axis].weight[lane] != 0; });
  });
  for (size_t side = 0; side < ((between[2] & sharers) != 0 ? 2U : 1U); ++side) {
    std::array<Tap, 4> taps;
    with_simd([&] {
      const auto own = per_lane([&](size_t lane) {
        const int32_t second = part_of(share[lane], spans[2].weight[lane]);
        return side == 0 ? share[lane] - second : second;
      });
      set_weights(own, spans[0].weight, spans[1].weight, taps);
    });
    if (seamless_) share_missing_corner(spans[0].index, spans[1].index, level.size[0], taps);
    size_t used = 0;
    for (size_t corner = 4 * side; corner < 4 * side + 4; ++corner) {
      uint32_t readers = sharers;
      for (size_t axis = 0; axis < 3; ++axis)
        readers &= (corner >> axis & 1) != 0 ? between[axis] : ~0U;
      if (readers == 0) continue;
      Tap& tap = taps[used++];
      with_simd([&, &weight = taps[corner % 4].weight] {
        set_lanes(tap.weight, [&](size_t lane) {
          return weight[lane] | ((readers & lanes::bits[lane]) == 0 ? -1 : 0);
        });
      });
      read_corner(level, spans, corner, readers, tap.texels);
    }
    filter.add(std::span(taps).first(used));
  }
}

void Sampler::read_nearest(const Points& points, const Image::Level& level, uint32_t lanes,
                           Texels& results) const {
  Spans spans;
  find_spans(points, level, Mode::nearest, spans);
  read_corner(level, spans, 0, lanes, results);
  convert(texture_, results);
}

void Sampler::sample(const Points& points, Texels& results) const {
  const Sampling& sampling = texture_.sampling;
  const std::vector<Image::Level>& all = texture_.image.levels;
  const bool blends = texture_.image.is_mipmapped && sampling.linear_between_levels;
  const bool filters = texture_.gives_floats() && (sampling.linear || blends);
  if (all.size() == 1 && !filters) return read_nearest(points, all[0], lanes_, results);

  Filter filter(texture_);
  const Indices levels = with_simd([&] { return clamped_levels(points, filters && blends); });
  uint32_t done = 0;
  for (size_t index = 0; index < all.size(); ++index) {
    Indices share;
    const uint32_t lanes = with_simd([&, own = static_cast<int32_t>(index) * whole_weight] {
      set_lanes(share, [&](size_t lane) {
        return std::max(whole_weight - std::abs(levels[lane] - own), 0);
      });
      return lanes_ & lanes_where([&](size_t lane) { return share[lane] != 0; });
    });
    if (lanes == 0) continue;
    if (filters) {
      add_level(points, all[index], share, filter);
    } else if (std::exchange(done, lanes) == 0) {
      read_nearest(points, all[index], lanes, results);
    } else {
      Texels more;
      read_nearest(points, all[index], lanes, more);
      for (size_t channel = 0; channel < more.size(); ++channel)
        copy_lanes(more[channel], lanes, results[channel]);
    }
  }
  if (filters) filter.finish(results);
}

void Sampler::gather(const Points& points, uint32_t channel, Texels& results) const {
  const Image::Level& level = texture_.image.levels[0];
  Spans spans;
  find_spans(points, level, Mode::gather, spans);
  constexpr std::array<size_t, 4> corners{2, 3, 1, 0};
  for (size_t i = 0; i < corners.size(); ++i) {
    Texels texels;
    read_corner(level, spans, corners[i], lanes_, texels);
    convert(texture_, texels);
    results[i] = texels[channel];
  }
}

void Sampler::fetch(const std::array<Indices, 3>& indices, Texels& results) const {
  const Image::Level& level = texture_.image.levels[0];
  const auto x = with_simd([&, size = level.size] {
    return per_lane([&](size_t lane) {
      const auto beyond = [&](size_t axis) {
        return is_outside(indices[axis][lane], size[axis]) ? -1 : 0;
      };
      return indices[0][lane] | beyond(0) | beyond(1) | beyond(2);
    });
  });
  read(level, x, indices[1], indices[2], lanes_, false, results);
  convert(texture_, results);
}

}  // namespace kp::engine::units
