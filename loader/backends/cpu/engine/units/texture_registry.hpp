#pragma once

#include "backends/cpu/engine/texture.hpp"
#include "backends/cpu/engine/warp.hpp"

namespace kp::engine {

/// What a Texture's handle stands for.
struct TextureObject {
  [[nodiscard]] uint32_t texel_size() const { return image.channel_size * image.channels; }
  [[nodiscard]] bool is_cubemap() const { return image.geometry >= Image::Geometry::cubemap; }
  [[nodiscard]] bool gives_floats() const {
    return image.kind == KP_TYPE_FLOAT || (sampling.scaled && image.channel_size < 4);
  }
  /// Ends the launch unless a level's texels are still allocated, up to those at these offsets.
  void check_reads(const Warp& warp, const Image::Level& level, const Warp::Lanes& offsets) const;
  /// Where `size` bytes of a level are, from byte `x` of a row. They must be inside the level.
  [[nodiscard]] std::byte* bytes_at(const Warp& warp, uint32_t lane, const Image::Level& level,
                                    size_t x, size_t y, size_t slice, uint32_t size,
                                    bool writes) const {
    std::byte* place = level.texels + (slice * level.size[1] + y) * level.row_bytes + x;
    if (image.owner) return place;
    return warp.locate(lane, ptx::Space::global, reinterpret_cast<uint64_t>(place), size, 1,
                       writes);
  }

  Image image;
  Sampling sampling;
};

/// Ends the launch if no Texture has this handle. The result lasts until the thread's next call.
const TextureObject& texture_object(const Warp& warp, uint32_t lane, uint64_t handle);

}  // namespace kp::engine
