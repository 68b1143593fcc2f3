#include "backends/cpu/engine/units/texels.hpp"

#include <algorithm>

#include "backends/cpu/engine/arithmetic/floats.hpp"

namespace kp::engine::units {
namespace {

enum class Encoding : uint8_t { float32, float16, srgb, scaled, integer };

Encoding encoding_of(const TextureObject& texture, uint32_t channel) {
  const Image& image = texture.image;
  if (image.kind == KP_TYPE_FLOAT)
    return image.channel_size == 4 ? Encoding::float32 : Encoding::float16;
  if (!texture.sampling.scaled || image.channel_size == 4) return Encoding::integer;
  // The last of several channels is alpha, which is linear.
  const bool is_colour = channel == 0 || channel + 1 < image.channels;
  const bool is_byte = image.channel_size == 1 && image.kind == KP_TYPE_UNSIGNED;
  return texture.sampling.srgb && is_byte && is_colour ? Encoding::srgb : Encoding::scaled;
}

/// The integers of a channel.
struct Range {
  explicit Range(const Image& image)
      : is_signed(image.kind == KP_TYPE_SIGNED),
        spare_bits(32 - 8 * image.channel_size),
        most(~0U >> (spare_bits + (is_signed ? 1 : 0))) {}

  [[nodiscard]] int32_t extended(uint32_t stored) const {
    const uint32_t sign = is_signed ? most + 1 : 0;
    return static_cast<int32_t>((stored ^ sign) - sign);
  }
  [[nodiscard]] uint32_t stored(int64_t value) const {
    return static_cast<uint32_t>(value) & (~0U >> spare_bits);
  }

  bool is_signed;
  uint32_t spare_bits;
  uint32_t most;
};

double two_to_the(int32_t exponent) {
  return double_of(static_cast<uint64_t>(exponent + 1023) << 52);
}
int32_t exponent_of(float value) { return static_cast<int32_t>(bits_of(value) >> 23 & 255) - 127; }

/// A GPU's table has 8 bits for each code, and an exponent for each eight codes.
struct SrgbTable {
  SrgbTable() {
    const auto linear = [](uint32_t code) {
      const double value = code / 255.0;
      return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    for (uint32_t code = 0; code < values.size(); ++code) {
      exponents[code] = std::max(std::ilogb(linear(code | 7)), -7);
      const double step = two_to_the(exponents[code] - 7);
      values[code] = static_cast<float>(std::round(linear(code) / step) * step);
    }
  }

  std::array<float, 256> values{};
  std::array<int32_t, 256> exponents{};
};
const SrgbTable srgb_table;

float widened_half(uint32_t stored) {
  const float value = half_to_float(static_cast<uint16_t>(stored));
  return std::isnan(value) ? float_of((stored & 0x8000) << 16 | 0x7f800000 | stored << 13) : value;
}

uint16_t half_toward_zero(float value) {
  const uint16_t nearest = float_to_half(value);
  return std::abs(half_to_float(nearest)) > std::abs(value) ? static_cast<uint16_t>(nearest - 1)
                                                            : nearest;
}

uint32_t scaled_border(const Range& range, double colour) {
  // It passes through a fixed-point number with four more bits than the channel.
  const double steps = 16 * (range.most + 1.0);
  colour = std::isnan(colour) ? 0 : std::clamp(colour, range.is_signed ? -1.0 : 0.0, 1.0);
  return range.stored(std::lround(std::trunc(colour * steps) / steps * range.most));
}

double to_srgb(double linear) {
  return linear <= 0.0031308 ? linear * 12.92 : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

/// The weighted floats of some taps, each cut to `fraction_bits` below their highest exponent.
template <class Decode, class Exponent>
void sum_floats(FilterSum& sum, std::span<const Tap> taps, uint32_t channel, int32_t fraction_bits,
                int32_t lowest, Decode decode, Exponent exponent) {
  PerLane<int32_t>& highest = sum.exponent;
  highest.fill(lowest);
  for (const Tap& tap : taps) {
    set_lanes(highest, [&](size_t lane) {
      const int32_t own = exponent(tap.texels[channel][lane]);
      return std::max(highest[lane], tap.weight[lane] > 0 ? own : lowest);
    });
  }
  const auto up = per_lane([&](size_t lane) { return two_to_the(fraction_bits - highest[lane]); });
  sum.value.fill(-0.0);
  for (const Tap& tap : taps) {
    const auto values = per_lane([&](size_t lane) {
      const float value = decode(tap.texels[channel][lane]);
      const float unweighted = exponent_of(value) > 127 ? value : value * 0;
      return tap.weight[lane] > 0 ? value : (tap.weight[lane] == 0 ? unweighted : -0.0F);
    });
    set_lanes(sum.value, [&](size_t lane) {
      return sum.value[lane] + std::trunc(values[lane] * up[lane]) * std::max(tap.weight[lane], 1);
    });
  }
  set_lanes(sum.value, [&](size_t lane) {
    return sum.value[lane] * two_to_the(highest[lane] - fraction_bits);
  });
}

/// Adds the floats of another slice or level. Both are rounded down at a place that moves in steps
/// of four bits.
void add_sums(FilterSum& sum, const FilterSum& more, int32_t fraction_bits) {
  set_lanes(sum.exponent,
            [&](size_t lane) { return std::max(sum.exponent[lane], more.exponent[lane]); });
  set_lanes(sum.value, [&](size_t lane) {
    const int32_t last = ((sum.exponent[lane] + 3) | 3) - 6 - fraction_bits;
    const double up = two_to_the(-last);
    return (std::floor(sum.value[lane] * up) + std::floor(more.value[lane] * up)) *
           two_to_the(last);
  });
}

void add_integers(PerLane<double>& sum, std::span<const Tap> taps, uint32_t channel,
                  const Range& range) {
  for (const Tap& tap : taps) {
    set_lanes(sum, [&](size_t lane) {
      return sum[lane] + range.extended(tap.texels[channel][lane]) * std::max(tap.weight[lane], 0);
    });
  }
}

/// To the nearest float of so many bits, and a tie away from zero.
float rounded_sum(double sum, int32_t fraction_bits, int32_t lowest) {
  const double value = sum / whole_weight;
  const auto own = static_cast<int32_t>(bits_of(value) >> 52 & 2047) - 1023;
  const int32_t last = std::clamp(own, lowest, 128) - fraction_bits;
  const double size = std::trunc(std::abs(value) * two_to_the(-last) + 0.5) * two_to_the(last);
  return static_cast<float>(std::copysign(size, value));
}

/// The filter gives a scaled integer 16 bits, whichever size it is stored in.
PerLane<uint32_t> scaled_sums(const Range& range, const PerLane<double>& sums) {
  const bool is_byte = range.most < 256;
  const float one = range.is_signed ? 32767 : 65535;
  return per_lane([&, is_signed = range.is_signed](size_t lane) {
    const auto sum = static_cast<int32_t>(sums[lane]);
    const int32_t signed_rest = ((sum >> 4) + (sum >> 12) + 4) >> 3;
    const int32_t rounded = (sum + 128) >> 8;
    const int32_t widened = sum + (is_signed ? signed_rest : rounded);
    return bits_of(std::max(static_cast<float>(is_byte ? widened : rounded) / one, -1.0F));
  });
}

}  // namespace

std::array<uint32_t, 4> border_texel(const TextureObject& texture) {
  const Range range(texture.image);
  std::array<uint32_t, 4> texel{};
  for (uint32_t channel = 0; channel < texture.image.channels; ++channel) {
    const float colour = texture.sampling.border[channel];
    if (bits_of(colour) == 0) continue;
    switch (encoding_of(texture, channel)) {
      case Encoding::float16: texel[channel] = half_toward_zero(colour); break;
      case Encoding::srgb: texel[channel] = scaled_border(range, to_srgb(colour)); break;
      case Encoding::scaled: texel[channel] = scaled_border(range, colour); break;
      default: texel[channel] = range.stored(bits_of(colour));
    }
  }
  return texel;
}

void convert(const TextureObject& texture, Texels& texels) {
  with_simd([&, range = Range(texture.image)] {
    for (uint32_t channel = 0; channel < texels.size(); ++channel) {
      const auto change = [&words = texels[channel]](auto function) {
        set_lanes(words,
                  [&](size_t lane) { return std::bit_cast<uint32_t>(function(words[lane])); });
      };
      if (channel >= texture.image.channels) {
        texels[channel].fill(0);
        continue;
      }
      switch (encoding_of(texture, channel)) {
        case Encoding::float32: break;
        case Encoding::float16: change([](uint32_t bits) { return widened_half(bits); }); break;
        case Encoding::srgb: change([](uint32_t code) { return srgb_table.values[code]; }); break;
        case Encoding::integer: change([&](uint32_t bits) { return range.extended(bits); }); break;
        case Encoding::scaled:
          change([&, one = static_cast<float>(range.most)](uint32_t bits) {
            return std::max(static_cast<float>(range.extended(bits)) / one, -1.0F);
          });
      }
    }
  });
}

void Filter::add(std::span<const Tap> taps) {
  constexpr int32_t guard_bits = 4;
  with_simd([&, range = Range(texture_.image)] {
    for (uint32_t channel = 0; channel < texture_.image.channels; ++channel) {
      const Encoding encoding = encoding_of(texture_, channel);
      FilterSum more;
      FilterSum& sum = is_empty_ || encoding == Encoding::scaled ? sums_[channel] : more;
      const int32_t fraction_bits = (encoding == Encoding::float32 ? 23 : 10) + guard_bits;
      switch (encoding) {
        case Encoding::float32:
          sum_floats(
              sum, taps, channel, fraction_bits, -126,
              [](uint32_t bits) { return flushed(float_of(bits)); },
              [](uint32_t bits) { return exponent_of(float_of(bits)); });
          break;
        case Encoding::float16:
          sum_floats(
              sum, taps, channel, fraction_bits, -14,
              [](uint32_t bits) { return half_to_float(static_cast<uint16_t>(bits)); },
              [](uint32_t bits) { return static_cast<int32_t>(bits >> 10 & 31) - 15; });
          break;
        case Encoding::srgb:
          sum_floats(
              sum, taps, channel, 7, -7, [](uint32_t code) { return srgb_table.values[code]; },
              [](uint32_t code) { return srgb_table.exponents[code]; });
          break;
        default:
          if (is_empty_) sum.value.fill(0);
          add_integers(sum.value, taps, channel, range);
      }
      if (&sum == &more) add_sums(sums_[channel], more, fraction_bits);
    }
  });
  is_empty_ = false;
}

void Filter::finish(Texels& results) const {
  with_simd([&] {
    for (uint32_t channel = 0; channel < results.size(); ++channel) {
      const Encoding encoding = encoding_of(texture_, channel);
      if (channel >= texture_.image.channels) {
        results[channel].fill(0);
      } else if (encoding == Encoding::scaled) {
        results[channel] = scaled_sums(Range(texture_.image), sums_[channel].value);
      } else {
        const bool is_half = encoding != Encoding::float32;
        const uint32_t nan = is_half ? float_nan >> 13 << 13 : float_nan;
        set_lanes(results[channel], [&, fraction_bits = is_half ? 10 : 23,
                                     lowest = is_half ? -14 : -127](size_t lane) {
          const float value =
              flushed(rounded_sum(sums_[channel].value[lane], fraction_bits, lowest));
          return std::isnan(value) ? nan : bits_of(value);
        });
      }
    }
  });
}

uint32_t stored_channel(const Image& image, uint32_t value) {
  if (image.channel_size == 4) return value;
  if (image.kind == KP_TYPE_FLOAT) return half_toward_zero(float_of(value));
  const Range range(image);
  if (!range.is_signed) return std::min(value, range.most);
  const int64_t most = range.most;
  return range.stored(std::clamp<int64_t>(static_cast<int32_t>(value), -most - 1, most));
}

}  // namespace kp::engine::units
