#pragma once

#include <vector>

#include "backends/cpu/engine/texture.hpp"
#include "backends/cpu/runtime/object.hpp"

namespace kp::runtime {

/// An image with the channels that a format describes, and no levels yet. Refuses a bad format.
engine::Image image_with_format(const cudaChannelFormatDesc& format);

/// Whether a format's integers always read as floats.
bool is_normalized(const cudaChannelFormatDesc& format);

inline size_t texel_size(const engine::Image& image) {
  return size_t{image.channels} * image.channel_size;
}

/// A CUDA array, whose texels are packed.
struct Array final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidResourceHandle;
  Array(const cudaChannelFormatDesc& its_format, cudaExtent its_extent, unsigned its_flags);

  [[nodiscard]] const engine::Image::Level& level() const { return image.levels[0]; }

  cudaChannelFormatDesc format;
  cudaExtent extent;  ///< as given, with 0 along an axis that it lacks
  unsigned flags;
  engine::Image image;
};

struct MipmappedArray final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidResourceHandle;

  [[nodiscard]] engine::Image image() const;

  std::vector<std::shared_ptr<Array>> levels;
};

}  // namespace kp::runtime
