#include "backends/cpu/runtime/array.hpp"

#include <algorithm>

#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/memory.hpp"
#include "backends/cpu/runtime/properties.hpp"

namespace kp::runtime {
namespace {

using Geometry = engine::Image::Geometry;

constexpr size_t cube_faces = 6;

uint32_t channel_kind(const cudaChannelFormatDesc& format) {
  if (is_normalized(format)) {
    return format.f < cudaChannelFormatKindSignedNormalized8X1 ? KP_TYPE_UNSIGNED : KP_TYPE_SIGNED;
  }
  switch (format.f) {
    case cudaChannelFormatKindSigned: return KP_TYPE_SIGNED;
    case cudaChannelFormatKindUnsigned: return KP_TYPE_UNSIGNED;
    case cudaChannelFormatKindFloat: return KP_TYPE_FLOAT;
    case cudaChannelFormatKindNone: refuse(cudaErrorInvalidChannelDescriptor);
    default: refuse_unsupported("block-compressed, planar or 10-bit textures");
  }
}

Geometry geometry_of(const cudaExtent& extent, unsigned flags) {
  const bool layered = (flags & cudaArrayLayered) != 0;
  if ((flags & cudaArrayCubemap) != 0) {
    require(extent.width == extent.height && extent.depth > 0 &&
            (layered ? extent.depth % cube_faces == 0 : extent.depth == cube_faces));
    return layered ? Geometry::layered_cubemap : Geometry::cubemap;
  }
  if (layered) {
    require(extent.depth > 0);
    return extent.height == 0 ? Geometry::layered_line : Geometry::layered_plane;
  }
  if (extent.height == 0) return Geometry::line;
  return extent.depth == 0 ? Geometry::plane : Geometry::volume;
}

bool is_within_limits(const cudaExtent& extent, Geometry geometry) {
  const auto fits = [&](int width, int height, int depth) {
    return std::cmp_less_equal(extent.width, width) && std::cmp_less_equal(extent.height, height) &&
           std::cmp_less_equal(extent.depth, depth);
  };
  const auto fits_all = [&](const int* size) { return fits(size[0], size[1], size[2]); };
  const cudaDeviceProp& p = properties();
  switch (geometry) {
    case Geometry::plane: return fits(p.maxTexture2D[0], p.maxTexture2D[1], 0);
    case Geometry::volume: return fits_all(p.maxTexture3D) || fits_all(p.maxTexture3DAlt);
    case Geometry::layered_line: return fits(p.maxTexture1DLayered[0], 0, p.maxTexture1DLayered[1]);
    case Geometry::layered_plane: return fits_all(p.maxTexture2DLayered);
    case Geometry::cubemap:
    case Geometry::layered_cubemap:
      return fits(p.maxTextureCubemap, p.maxTextureCubemap, p.maxTextureCubemapLayered[1]);
    default: return fits(p.maxTexture1D, 0, 0);
  }
}

/// The extent of the next level of a mipmap.
cudaExtent halved(const Array& array) {
  const auto half = [](size_t size) { return size > 1 ? size / 2 : size; };
  const auto [width, height, depth] = array.extent;
  return {half(width), half(height),
          array.image.geometry == Geometry::volume ? half(depth) : depth};
}

void create_array(cudaArray_t* handle, const cudaChannelFormatDesc* format, cudaExtent extent,
                  unsigned flags) {
  pointee(handle) = nullptr;
  refuse_if_strict_capture();
  *handle = create<Array>(pointee(format), extent, flags)->handle<cudaArray_t>();
}

cudaChannelFormatDesc make_format(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

const Symbol format_symbol("cudaCreateChannelDesc",
                           checked<decltype(cudaCreateChannelDesc)>(make_format));

}  // namespace

bool is_normalized(const cudaChannelFormatDesc& format) {
  return format.f >= cudaChannelFormatKindUnsignedNormalized8X1 &&
         format.f <= cudaChannelFormatKindSignedNormalized16X4;
}

engine::Image image_with_format(const cudaChannelFormatDesc& format) {
  engine::Image image;
  image.kind = channel_kind(format);
  const int bits = format.x;
  image.channel_size = static_cast<uint32_t>(bits) / 8;
  image.channels = format.y == 0 ? 1 : format.z == 0 ? 2 : 4;
  const int upper = image.channels == 4 ? bits : 0;
  require((bits == 16 || bits == 32 || (bits == 8 && image.kind != KP_TYPE_FLOAT)) &&
              (format.y == 0 || format.y == bits) && format.z == upper && format.w == upper,
          cudaErrorInvalidChannelDescriptor);
  return image;
}

Array::Array(const cudaChannelFormatDesc& its_format, cudaExtent its_extent, unsigned its_flags)
    : format(its_format), extent(its_extent), flags(its_flags), image(image_with_format(format)) {
  if ((flags & (cudaArraySparse | cudaArrayDeferredMapping)) != 0)
    refuse_unsupported("sparse arrays or deferred mapping");
  require_flags(flags, cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap |
                           cudaArrayTextureGather | cudaArrayColorAttachment);
  image.geometry = geometry_of(extent, flags);
  require(extent.width > 0 && is_within_limits(extent, image.geometry));
  require((flags & cudaArrayTextureGather) == 0 || image.geometry == Geometry::plane);
  const auto axis = [](size_t size) { return static_cast<uint32_t>(std::max<size_t>(size, 1)); };
  const std::array size{axis(extent.width), axis(extent.height), axis(extent.depth)};
  const size_t row_bytes = size[0] * texel_size(image);
  const auto texels = allocate_bytes(row_bytes * size[1] * size[2]);
  image.levels = {{texels.get(), size, row_bytes}};
  image.owner = texels;
}

engine::Image MipmappedArray::image() const {
  engine::Image whole = levels[0]->image;
  whole.is_mipmapped = true;
  whole.levels.clear();
  const auto owners = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  for (const auto& array : levels) {
    whole.levels.push_back(array->level());
    owners->push_back(array->image.owner);
  }
  whole.owner = owners;
  return whole;
}

STAND_IN(cudaMallocArray, cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
         size_t height, unsigned flags) {
  create_array(array, format, {width, height, 0}, flags);
}

STAND_IN(cudaMalloc3DArray, cudaArray_t* array, const cudaChannelFormatDesc* format,
         cudaExtent extent, unsigned flags) {
  create_array(array, format, extent, flags);
}

STAND_IN(cudaMallocMipmappedArray, cudaMipmappedArray_t* handle,
         const cudaChannelFormatDesc* format, cudaExtent extent, unsigned levels, unsigned flags) {
  pointee(handle) = nullptr;
  refuse_if_strict_capture();
  const auto mipmap = std::make_shared<MipmappedArray>();
  for (;;) {
    const Array& level =
        *mipmap->levels.emplace_back(std::make_shared<Array>(pointee(format), extent, flags));
    extent = halved(level);
    const bool is_smallest = extent.width == level.extent.width &&
                             extent.height == level.extent.height &&
                             extent.depth == level.extent.depth;
    if (is_smallest || mipmap->levels.size() >= levels) break;
  }
  mipmap->retain();
  *handle = mipmap->handle<cudaMipmappedArray_t>();
}

STAND_IN(cudaGetMipmappedArrayLevel, cudaArray_t* array, cudaMipmappedArray_const_t handle,
         unsigned level) {
  const auto mipmap = find<MipmappedArray>(handle);
  require(level < mipmap->levels.size());
  pointee(array) = mipmap->levels[level]->handle<cudaArray_t>();
}

STAND_IN_TO_RELEASE(cudaFreeArray, cudaArray_t handle) {
  if (!handle) return;
  await_backlog();
  const auto array = find<Array>(handle);
  if (array->is_retained()) array->destroy();  // a level goes with its mipmap
}

STAND_IN_TO_RELEASE(cudaFreeMipmappedArray, cudaMipmappedArray_t handle) {
  await_backlog();
  if (handle) find<MipmappedArray>(handle)->destroy();
}

STAND_IN(cudaArrayGetInfo, cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
         cudaArray_t handle) {
  const auto array = find<Array>(handle);
  set_if_given(format, array->format);
  set_if_given(extent, array->extent);
  set_if_given(flags, array->flags);
}

STAND_IN(cudaGetChannelDesc, cudaChannelFormatDesc* format, cudaArray_const_t array) {
  pointee(format) = find<Array>(array)->format;
}

}  // namespace kp::runtime
