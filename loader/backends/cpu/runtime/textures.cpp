// Texture and surface objects.
#include <algorithm>
#include <optional>

#include "backends/cpu/runtime/array.hpp"
#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/memory.hpp"
#include "backends/cpu/runtime/properties.hpp"

namespace kp::runtime {
namespace {

/// The engine's handles are small numbers, as those of the default streams are.
void* image_key(uint64_t handle) { return as_pointer(~handle); }

struct ImageObject : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidValue;
  ImageObject(engine::Texture made, const cudaResourceDesc& its_resource)
      : Object(image_key(made.handle())), texture(std::move(made)), resource(its_resource) {}

  engine::Texture texture;
  cudaResourceDesc resource;
};

struct SurfaceObject final : ImageObject {
  using ImageObject::ImageObject;
};

struct TextureObject final : ImageObject {
  using ImageObject::ImageObject;

  cudaTextureDesc description{};
  std::optional<cudaResourceViewDesc> view;
};

engine::Image image_over_memory(void* address, const cudaChannelFormatDesc& format, size_t width,
                                size_t height, size_t pitch) {
  engine::Image image = image_with_format(format);
  require(address && reinterpret_cast<uintptr_t>(address) % properties().textureAlignment == 0);
  require(width > 0 && height > 0 && width <= pitch / texel_size(image));
  require_range(address, 1, false, true);
  image.levels = {{static_cast<std::byte*>(address),
                   {static_cast<uint32_t>(width), static_cast<uint32_t>(height), 1},
                   pitch}};
  return image;
}

std::pair<engine::Image, cudaChannelFormatDesc> image_of(const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray: {
      const auto array = find<Array>(resource.res.array.array);
      return {array->image, array->format};
    }
    case cudaResourceTypeMipmappedArray: {
      const auto mipmap = find<MipmappedArray>(resource.res.mipmap.mipmap);
      return {mipmap->image(), mipmap->levels[0]->format};
    }
    case cudaResourceTypeLinear: {
      const auto& [address, format, bytes] = resource.res.linear;
      const size_t width = bytes / texel_size(image_with_format(format));
      require(width <= max_linear_texels);
      return {image_over_memory(address, format, width, 1, bytes), format};
    }
    case cudaResourceTypePitch2D: {
      const auto& [address, format, width, height, pitch] = resource.res.pitch2D;
      const int* most = properties().maxTexture2DLinear;
      require(std::cmp_less_equal(width, most[0]) && std::cmp_less_equal(height, most[1]) &&
              std::cmp_less_equal(pitch, most[2]));
      require(pitch % properties().texturePitchAlignment == 0);
      engine::Image image = image_over_memory(address, format, width, height, pitch);
      image.geometry = engine::Image::Geometry::plane;
      return {image, format};
    }
    default: refuse(cudaErrorInvalidValue);
  }
}

/// The formats of a view come in groups of 1, 2 and 4 channels.
void reinterpret(engine::Image& image, cudaResourceViewFormat format) {
  constexpr std::pair<uint32_t, uint32_t> groups[] = {
      {KP_TYPE_UNSIGNED, 1}, {KP_TYPE_SIGNED, 1}, {KP_TYPE_UNSIGNED, 2}, {KP_TYPE_SIGNED, 2},
      {KP_TYPE_UNSIGNED, 4}, {KP_TYPE_SIGNED, 4}, {KP_TYPE_FLOAT, 2},    {KP_TYPE_FLOAT, 4}};
  if (format > cudaResViewFormatFloat4) refuse_unsupported("block-compressed textures");
  const size_t size = texel_size(image);
  const unsigned index = format - cudaResViewFormatUnsignedChar1;
  std::tie(image.kind, image.channel_size) = groups[index / 3];
  image.channels = 1U << (index % 3);
  require(texel_size(image) == size);
}

void apply_view(engine::Image& image, const cudaResourceViewDesc& view) {
  using enum engine::Image::Geometry;
  require(image.owner && view.width == image.levels[0].size[0]);
  if (view.format != cudaResViewFormatNone) reinterpret(image, view.format);
  require(view.firstMipmapLevel <= view.lastMipmapLevel &&
          view.lastMipmapLevel < image.levels.size());
  image.levels.resize(view.lastMipmapLevel + 1);
  image.levels.erase(image.levels.begin(), image.levels.begin() + view.firstMipmapLevel);
  if (image.geometry != layered_line && image.geometry != layered_plane &&
      image.geometry != layered_cubemap)
    return require(view.firstLayer == 0 && view.lastLayer == 0);
  const uint32_t faces = image.geometry == layered_cubemap ? 6 : 1;
  require(view.firstLayer <= view.lastLayer && view.lastLayer < image.levels[0].size[2] / faces);
  for (engine::Image::Level& level : image.levels) {
    level.texels += level.row_bytes * level.size[1] * faces * view.firstLayer;
    level.size[2] = (view.lastLayer - view.firstLayer + 1) * faces;
  }
}

engine::Sampling sampling_for(const engine::Image& image, const cudaTextureDesc& given,
                              bool always_scaled) {
  constexpr uint32_t modes[] = {KP_WRAP, KP_CLAMP, KP_MIRROR, KP_BORDER};
  engine::Sampling sampling{
      .linear = given.filterMode == cudaFilterModeLinear,
      .normalized = given.normalizedCoords != 0,
      .scaled = always_scaled || given.readMode == cudaReadModeNormalizedFloat,
      .srgb = given.sRGB != 0,
      .seamless_cubemap = given.seamlessCubemap != 0,
      .border = std::to_array(given.borderColor),
      .linear_between_levels = given.mipmapFilterMode == cudaFilterModeLinear,
      .level_bias = given.mipmapLevelBias,
      .min_level = given.minMipmapLevelClamp,
      .max_level = given.maxMipmapLevelClamp};
  for (size_t axis = 0; axis < sampling.address.size(); ++axis) {
    require(given.addressMode[axis] < std::size(modes));
    sampling.address[axis] = modes[given.addressMode[axis]];
  }
  const bool is_float = image.kind == KP_TYPE_FLOAT;
  require(!sampling.scaled || (!is_float && image.channel_size < 4), cudaErrorInvalidNormSetting);
  require(!sampling.linear || is_float || sampling.scaled, cudaErrorInvalidFilterSetting);
  if (image.geometry == engine::Image::Geometry::buffer)
    return {.scaled = sampling.scaled, .srgb = sampling.srgb};
  return sampling;
}

}  // namespace

STAND_IN(cudaCreateTextureObject, cudaTextureObject_t* handle, const cudaResourceDesc* resource,
         const cudaTextureDesc* description, const cudaResourceViewDesc* view) {
  require(handle);
  auto [image, format] = image_of(pointee(resource));
  if (view) apply_view(image, *view);
  const auto sampling = sampling_for(image, pointee(description), is_normalized(format));
  const auto object = create<TextureObject>(engine::Texture(std::move(image), sampling), *resource);
  object->description = *description;
  if (view) object->view = *view;
  *handle = object->texture.handle();
}

STAND_IN(cudaCreateSurfaceObject, cudaSurfaceObject_t* handle, const cudaResourceDesc* resource) {
  require(handle && pointee(resource).resType == cudaResourceTypeArray);
  const auto array = find<Array>(resource->res.array.array);
  *handle = create<SurfaceObject>(engine::Texture(array->image), *resource)->texture.handle();
}

STAND_IN_TO_RELEASE(cudaDestroyTextureObject, cudaTextureObject_t handle) {
  await_backlog();
  if (const auto object = find_or_null<TextureObject>(image_key(handle))) object->destroy();
}

STAND_IN_TO_RELEASE(cudaDestroySurfaceObject, cudaSurfaceObject_t handle) {
  await_backlog();
  if (const auto object = find_or_null<SurfaceObject>(image_key(handle))) object->destroy();
}

STAND_IN(cudaGetTextureObjectResourceDesc, cudaResourceDesc* resource, cudaTextureObject_t handle) {
  pointee(resource) = find<TextureObject>(image_key(handle))->resource;
}

STAND_IN(cudaGetSurfaceObjectResourceDesc, cudaResourceDesc* resource, cudaSurfaceObject_t handle) {
  pointee(resource) = find<SurfaceObject>(image_key(handle))->resource;
}

STAND_IN(cudaGetTextureObjectTextureDesc, cudaTextureDesc* description,
         cudaTextureObject_t handle) {
  pointee(description) = find<TextureObject>(image_key(handle))->description;
}

STAND_IN(cudaGetTextureObjectResourceViewDesc, cudaResourceViewDesc* result,
         cudaTextureObject_t handle) {
  const auto view = find<TextureObject>(image_key(handle))->view;
  if (!view) refuse(cudaErrorInvalidValue);
  pointee(result) = *view;
}

}  // namespace kp::runtime
