// Host code that makes every kind of texture and surface. Each call acts on the latest image.
#include <cuda_runtime.h>

#include <algorithm>
#include <vector>

namespace {

cudaResourceDesc resource;
std::vector<cudaMemcpy3DParms> uploads;  // one for each level

int halved(int size, int level) { return size == 0 ? 0 : std::max(1, size >> level); }

}  // namespace

/// Linear memory if `height` is 0, and else pitched memory.
extern "C" int use_memory(char* texels, int kind, int bits, int channels, int width, int height,
                          int pitch) {
  const int second = channels > 1 ? bits : 0, last = channels > 2 ? bits : 0;
  const auto format = cudaCreateChannelDesc(bits, second, last, last, cudaChannelFormatKind(kind));
  resource = {height ? cudaResourceTypePitch2D : cudaResourceTypeLinear};
  if (height) {
    resource.res.pitch2D = {texels, format, size_t(width), size_t(height), size_t(pitch)};
  } else {
    resource.res.linear = {texels, format, size_t(width) * channels * bits / 8};
  }
  return cudaGetLastError();
}

/// A plain array if `levels` is 0. The levels follow one another in `texels`.
extern "C" int use_array(char* texels, int kind, int bits, int channels, int width, int height,
                         int depth, int flags, int levels) {
  const int second = channels > 1 ? bits : 0, last = channels > 2 ? bits : 0;
  const auto format = cudaCreateChannelDesc(bits, second, last, last, cudaChannelFormatKind(kind));
  const cudaExtent extent = make_cudaExtent(width, height, depth);
  resource = {levels ? cudaResourceTypeMipmappedArray : cudaResourceTypeArray};
  if (levels) {
    cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, extent, levels, flags);
  } else {
    cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags);
  }
  uploads.clear();
  for (int level = 0; level < std::max(levels, 1); ++level) {
    cudaMemcpy3DParms copy{};
    copy.dstArray = resource.res.array.array;
    if (levels) cudaGetMipmappedArrayLevel(&copy.dstArray, resource.res.mipmap.mipmap, level);
    const int slices = flags & (cudaArrayLayered | cudaArrayCubemap) ? depth : halved(depth, level);
    copy.extent = make_cudaExtent(halved(width, level), std::max(1, halved(height, level)),
                                  std::max(1, slices));
    const size_t row = copy.extent.width * channels * bits / 8;
    copy.srcPtr = make_cudaPitchedPtr(texels, row, copy.extent.width, copy.extent.height);
    copy.kind = cudaMemcpyDeviceToDevice;
    cudaMemcpy3D(&copy);
    uploads.push_back(copy);
    texels += row * copy.extent.height * copy.extent.depth;
  }
  cudaDeviceSynchronize();
  return cudaGetLastError();
}

/// Copies the array back to where its texels came from.
extern "C" int read_back() {
  for (cudaMemcpy3DParms copy : uploads) {
    std::swap(copy.srcArray, copy.dstArray);
    std::swap(copy.srcPtr, copy.dstPtr);
    cudaMemcpy3D(&copy);
  }
  cudaDeviceSynchronize();
  return cudaGetLastError();
}

/// The border's channels are `border`, and its next three multiples.
extern "C" unsigned long long make_texture(int address_x, int address_y, int address_z, int linear,
                                           int normalized, int scaled, int srgb, int seamless,
                                           int blend_levels, float bias, float min_level,
                                           float max_level, float border) {
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = cudaTextureAddressMode(address_x);
  sampling.addressMode[1] = cudaTextureAddressMode(address_y);
  sampling.addressMode[2] = cudaTextureAddressMode(address_z);
  sampling.filterMode = cudaTextureFilterMode(linear);
  sampling.normalizedCoords = normalized;
  sampling.readMode = cudaTextureReadMode(scaled);
  sampling.sRGB = srgb;
  sampling.seamlessCubemap = seamless;
  sampling.mipmapFilterMode = cudaTextureFilterMode(blend_levels);
  sampling.mipmapLevelBias = bias;
  sampling.minMipmapLevelClamp = min_level;
  sampling.maxMipmapLevelClamp = max_level;
  for (int channel = 0; channel < 4; ++channel)
    sampling.borderColor[channel] = border * float(channel + 1);
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  return cudaGetLastError() == cudaSuccess ? texture : 0;
}

extern "C" unsigned long long make_surface() {
  cudaSurfaceObject_t surface = 0;
  cudaCreateSurfaceObject(&surface, &resource);
  return cudaGetLastError() == cudaSuccess ? surface : 0;
}

/// Destroys a texture or a surface, and its array.
extern "C" int destroy(unsigned long long object, bool is_surface) {
  is_surface ? cudaDestroySurfaceObject(object) : cudaDestroyTextureObject(object);
  if (resource.resType == cudaResourceTypeArray) cudaFreeArray(resource.res.array.array);
  if (resource.resType == cudaResourceTypeMipmappedArray)
    cudaFreeMipmappedArray(resource.res.mipmap.mipmap);
  return cudaGetLastError();
}
