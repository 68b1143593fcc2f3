#include "backends/cpu/engine/units/image_operand.hpp"

#include <fmt/format.h>

#include "backends/cpu/engine/units/instructions.hpp"

namespace kp::engine::units {

using Geometry = Image::Geometry;

ImageOperand::ImageOperand(Form& form, Builder& builder, const ptx::Operand& operand,
                           ptx::Type coordinate, std::vector<Value>& inputs) {
  const auto index = form.take_one_of({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
  if (!index || operand.parts.size() != 2) throw Unsupported();
  geometry_ = static_cast<Geometry>(*index + 1);
  const std::vector<ptx::Operand> parts = builder.elements(operand.parts[1]);
  const size_t first = is_layered() ? 1 : 0;
  if (parts.size() < first + rank()) throw Unsupported();
  inputs.push_back(builder.input(operand.parts[0], ptx::Type::b64));
  for (size_t i = 0; i < first + rank(); ++i)
    inputs.push_back(builder.input(parts[i], i < first ? ptx::Type::u32 : coordinate));
}

bool ImageOperand::is_layered() const {
  return geometry_ > Geometry::volume && geometry_ != Geometry::cubemap;
}

size_t ImageOperand::rank() const {
  static constexpr std::array<size_t, 8> ranks{1, 1, 2, 3, 1, 2, 3, 3};
  return ranks[static_cast<size_t>(geometry_)];
}

void ImageOperand::check(const Warp& warp, uint32_t lane, Geometry geometry) const {
  const auto is_flat = [](Geometry one) {
    return one == Geometry::plane || one == Geometry::layered_plane;
  };
  if (geometry == geometry_) return;
  if (is_flat(geometry) && (is_flat(geometry_) || geometry_ == Geometry::line)) return;
  constexpr std::array names{"linear memory",     "one axis",           "two axes",
                             "three axes",        "layers of one axis", "layers of two axes",
                             "a cubemap's faces", "layers of cubemaps"};
  warp.fault(
      lane, Fault::Kind::trap,
      fmt::format("it gives coordinates for {} to a texture or surface that has {}",
                  names[static_cast<size_t>(geometry_)], names[static_cast<size_t>(geometry)]));
}

namespace {

/// The width, height or depth that a GPU reports of a texture.
uint32_t texture_extent(const Image& image, const Image::Level& level, size_t axis) {
  if (axis == 0) return level.size[0];
  switch (image.geometry) {
    case Geometry::buffer: return 0;
    case Geometry::layered_line: return axis == 1 ? level.size[2] : 0;
    case Geometry::volume:
    case Geometry::layered_plane: return level.size[axis];
    case Geometry::layered_cubemap: return axis == 1 ? level.size[1] : level.size[2] / 6;
    default: return axis == 1 ? level.size[1] : 0;
  }
}

uint32_t surface_extent(const Image& image, const Image::Level& level, size_t axis) {
  if (image.geometry >= Geometry::cubemap) return level.size[axis];
  return image.geometry == Geometry::line && axis > 0 ? 0 : texture_extent(image, level, axis);
}

}  // namespace

// CUDA's driver refuses to load code that asks anything else of a texture or surface object.
void lower_image_query(Form& form, Builder& builder) {
  const auto extent = form.name() == "suq" ? surface_extent : texture_extent;
  const Value level =
      form.take("level") ? builder.input(form[2], ptx::Type::s32) : builder.constant(0);
  const auto axis = form.take_one_of({"width", "height", "depth"});
  if (!axis || !form.take("b32") || form[1].parts.size() != 1) throw Unsupported();
  const auto query = [extent, axis = *axis](Warp& warp) {
    warp.each_lane([&](uint32_t lane) {
      const Image& image = texture_object(warp, lane, warp.in[0][lane]).image;
      const auto index = static_cast<uint32_t>(warp.in[1][lane]);
      warp.out[0][lane] =
          index < image.levels.size() ? extent(image, image.levels[index], axis) : 0;
    });
  };
  builder.each_warp(query, {builder.output(form[0])},
                    {builder.input(form[1].parts[0], ptx::Type::b64), level});
}

}  // namespace kp::engine::units
