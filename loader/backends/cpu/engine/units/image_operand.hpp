#pragma once

#include "backends/cpu/engine/builder.hpp"
#include "backends/cpu/engine/units/texture_registry.hpp"

namespace kp::engine::units {

/// The `[handle, {layer, x, y, z}]` of a texture or surface instruction, as its first inputs.
class ImageOperand {
 public:
  /// Takes the form's geometry, and appends the handle, any layer, and `rank()` coordinates.
  ImageOperand(Form& form, Builder& builder, const ptx::Operand& operand, ptx::Type coordinate,
               std::vector<Value>& inputs);

  [[nodiscard]] bool is_layered() const;
  [[nodiscard]] bool is_cubemap() const { return geometry_ >= Image::Geometry::cubemap; }
  [[nodiscard]] size_t rank() const;
  /// The index of an input.
  [[nodiscard]] size_t coordinate(size_t axis) const { return (is_layered() ? 2 : 1) + axis; }
  static constexpr size_t layer = 1;

  /// Ends the launch if the image has another geometry, of which a GPU would read zeros.
  void check(const Warp& warp, uint32_t lane, Image::Geometry geometry) const;

 private:
  Image::Geometry geometry_;
};

}  // namespace kp::engine::units
