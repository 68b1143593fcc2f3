#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace kp::engine::units {

/// One of the six faces of a cubemap, in the order +x, -x, +y, -y, +z, -z.
class Face {
 public:
  explicit Face(int32_t index) : index_(static_cast<size_t>(index)) {}

  /// The one that a direction meets.
  template <class T>
  static Face met_by(const std::array<T, 3>& direction) {
    size_t axis = 0;
    for (size_t other = 1; other < 3; ++other)
      axis = std::abs(direction[other]) >= std::abs(direction[axis]) ? other : axis;
    return Face(static_cast<int32_t>(2 * axis) + (std::signbit(direction[axis]) ? 1 : 0));
  }

  [[nodiscard]] int32_t index() const { return static_cast<int32_t>(index_); }

  /// A direction's parts along the face's rows, down its columns, and towards it.
  template <class T>
  [[nodiscard]] std::array<T, 3> project(const std::array<T, 3>& direction) const {
    std::array<T, 3> parts{};
    for (size_t i = 0; i < 3; ++i)
      parts[i] = direction[axes[index_ / 2][i]] * static_cast<T>(signs[index_][i]);
    return parts;
  }

  /// Where a direction meets the face's plane. The face reaches from 0 to 1.
  [[nodiscard]] std::array<float, 3> point(const std::array<float, 3>& direction) const {
    const auto [s, t, distance] = project(direction);
    // It is rounded down, so that a point just short of the middle stays on its side.
    const auto place = [scale = 1 / distance](float part) {
      return std::floor(part * scale * 0x1p22F) * 0x1p-23F + 0.5F;
    };
    return {place(s), place(t), 0};
  }

  /// Moves a texel that is just beyond one edge to the face that adjoins there, and gives that.
  [[nodiscard]] Face fold(int32_t& x, int32_t& y, int32_t size) const {
    const std::array parts{2 * x + 1 - size, 2 * y + 1 - size, size};
    std::array<int32_t, 3> direction{};
    for (size_t i = 0; i < 3; ++i) direction[axes[index_ / 2][i]] = parts[i] * signs[index_][i];
    const Face next = met_by(direction);
    const auto there = next.project(direction);
    x = std::clamp((there[0] + size) / 2, 0, size - 1);
    y = std::clamp((there[1] + size) / 2, 0, size - 1);
    return next;
  }

 private:
  static constexpr std::array<std::array<size_t, 3>, 3> axes{{{2, 1, 0}, {0, 2, 1}, {0, 1, 2}}};
  static constexpr std::array<std::array<int32_t, 3>, 6> signs{
      {{-1, -1, 1}, {1, -1, -1}, {1, 1, 1}, {1, -1, -1}, {1, -1, 1}, {-1, -1, -1}}};

  size_t index_;
};

}  // namespace kp::engine::units
