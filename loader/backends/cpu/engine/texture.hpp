#pragma once

#include <kernport/kernport_module.h>

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace kp::engine {

/// The texels of a texture or a surface.
struct Image {
  enum class Geometry : uint8_t {
    buffer,  ///< linear memory, for tex1Dfetch
    line,
    plane,  ///< an array or pitched memory
    volume,
    layered_line,
    layered_plane,
    cubemap,
    layered_cubemap
  };

  /// One level of a mipmap. Its slices follow one another, each of `size[1] * row_bytes` bytes.
  struct Level {
    std::byte* texels = nullptr;
    /// Width, height and slices, each at least 1. A slice is a z, a layer, or `6 * layer + face`.
    std::array<uint32_t, 3> size{1, 1, 1};
    size_t row_bytes = 0;
  };

  Geometry geometry = Geometry::buffer;
  uint32_t kind = KP_TYPE_FLOAT;  ///< of a channel; or KP_TYPE_SIGNED or KP_TYPE_UNSIGNED
  uint32_t channel_size = 4;      ///< 1, 2 or 4 bytes; a float of 2 is a half
  uint32_t channels = 1;          ///< 1, 2 or 4
  std::vector<Level> levels;      ///< at least one, the largest first
  bool is_mipmapped = false;
  /// Keeps the texels alive. If it is null, each access is checked as one of global memory is.
  std::shared_ptr<const void> owner;
};

/// How a texture is read: the fields of a cudaTextureDesc. A surface ignores it.
struct Sampling {
  /// With coordinates that are not normalized, KP_WRAP and KP_MIRROR clamp.
  std::array<uint32_t, 3> address{KP_CLAMP, KP_CLAMP, KP_CLAMP};
  bool linear = false;
  bool normalized = false;  ///< its coordinates
  bool scaled = false;      ///< cudaReadModeNormalizedFloat
  bool srgb = false;
  bool seamless_cubemap = false;
  std::array<float, 4> border{};  ///< as given: of a texture of integers, the bits count
  bool linear_between_levels = false;
  float level_bias = 0;
  float min_level = 0;
  float max_level = 0;
};

/// A texture object and surface object in one, which kernels may use for as long as it exists. Any
/// thread may make or destroy one at any time. A kernel that uses any other number has a fault.
class Texture {
 public:
  Texture() = default;
  explicit Texture(Image image, const Sampling& sampling = {});
  /// Its handle is the address of a copy of `layout`, as version 1 CPU builds expect. The texels
  /// must last until no kernel uses it.
  explicit Texture(const kp_cpu_texture& layout);
  Texture(Texture&& other) noexcept;
  Texture& operator=(Texture other) noexcept;
  ~Texture();

  /// The cudaTextureObject_t or cudaSurfaceObject_t; 0 if this is empty.
  [[nodiscard]] uint64_t handle() const { return handle_; }

 private:
  uint64_t handle_ = 0;
};

}  // namespace kp::engine
