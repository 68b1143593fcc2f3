#include "backends/cuda/cuda_sampler.hpp"

#include <cuda_runtime_api.h>

#include "cuda/errors.hpp"

namespace kp {
namespace {

constexpr const char* texturing = "creating a texture";

struct CudaSampler final : Sampler {
  explicit CudaSampler(Context& own) : context(own) {}
  ~CudaSampler() override {
    if (texture != 0) release_quietly(context, [&] { return cudaDestroyTextureObject(texture); });
    if (surface != 0) release_quietly(context, [&] { return cudaDestroySurfaceObject(surface); });
    if (array) release_quietly(context, [&] { return cudaFreeArray(array); });
  }

  Context& context;
  cudaArray_t array = nullptr;
};

cudaChannelFormatDesc format_of(const kp_cpu_texture& layout) {
  const auto bits = [&](uint32_t channel) {
    return channel < layout.channels ? static_cast<int>(8 * layout.channel_size) : 0;
  };
  return {bits(0), bits(1), bits(2), bits(3),
          layout.kind == KP_TYPE_FLOAT    ? cudaChannelFormatKindFloat
          : layout.kind == KP_TYPE_SIGNED ? cudaChannelFormatKindSigned
                                          : cudaChannelFormatKindUnsigned};
}

cudaTextureDesc sampling_of(const kp_cpu_texture& layout) {
  constexpr std::array modes{cudaAddressModeClamp, cudaAddressModeBorder, cudaAddressModeWrap,
                             cudaAddressModeMirror};
  cudaTextureDesc sampling{};
  for (size_t axis = 0; axis < 3; ++axis) sampling.addressMode[axis] = modes[layout.address[axis]];
  sampling.filterMode = layout.linear != 0 ? cudaFilterModeLinear : cudaFilterModePoint;
  sampling.readMode = layout.scaled != 0 ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  sampling.normalizedCoords = static_cast<int>(layout.normalized);
  return sampling;
}

}  // namespace

std::unique_ptr<Sampler> create_cuda_sampler(Context& context, const kp_cpu_texture& layout) {
  const RelaxedScope scope(context);
  auto sampler = std::make_unique<CudaSampler>(context);
  const cudaChannelFormatDesc format = format_of(layout);
  cudaResourceDesc resource{};
  if (layout.rank == 0) {
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {layout.texels, format, size_in_bytes(layout)};
    sampler->texels = static_cast<std::byte*>(layout.texels);
  } else {
    const cudaExtent extent{layout.size[0], layout.rank > 1 ? layout.size[1] : 0,
                            layout.rank > 2 ? layout.size[2] : 0};
    const cudaError_t status =
        cudaMalloc3DArray(&sampler->array, &format, extent, cudaArraySurfaceLoadStore);
    if (status == cudaErrorMemoryAllocation) {
      forget_cuda_error();
      return nullptr;
    }
    check_cuda(status, texturing);
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = sampler->array;
    sampler->texels = reinterpret_cast<std::byte*>(sampler->array);
    sampler->is_array = true;
    cudaSurfaceObject_t surface = 0;
    check_cuda(cudaCreateSurfaceObject(&surface, &resource), texturing);
    sampler->surface = surface;
  }
  const cudaTextureDesc sampling = sampling_of(layout);
  cudaTextureObject_t texture = 0;
  check_cuda(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), texturing);
  sampler->texture = texture;
  return sampler;
}

}  // namespace kp
