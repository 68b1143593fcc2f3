#include "backends/cuda/cuda_sampler.hpp"

#include "cuda/errors.hpp"

namespace kp {
namespace {

constexpr const char* texturing = "creating a texture";

struct CudaSampler final : Sampler {
  explicit CudaSampler(Context& own) : context(own) {}
  ~CudaSampler() override {
    if (texture != 0) release_quietly(context, [&] { Driver::get().texture_destroy(texture); });
    if (surface != 0) release_quietly(context, [&] { Driver::get().surface_destroy(surface); });
    if (array) release_quietly(context, [&] { Driver::get().array_destroy(array); });
  }

  Context& context;
  CUarray array = nullptr;
};

CUarray_format format_of(const kp_cpu_texture& layout) {
  const size_t size = layout.channel_size / 2;  // of 1, 2 or 4 bytes
  if (layout.kind == KP_TYPE_FLOAT) return size == 1 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
  constexpr std::array with_sign{CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                 CU_AD_FORMAT_SIGNED_INT32};
  constexpr std::array with_none{CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                 CU_AD_FORMAT_UNSIGNED_INT32};
  return (layout.kind == KP_TYPE_SIGNED ? with_sign : with_none).at(size);
}

CUDA_TEXTURE_DESC sampling_of(const kp_cpu_texture& layout) {
  constexpr std::array modes{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER,
                             CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_MIRROR};
  CUDA_TEXTURE_DESC sampling{};
  for (size_t axis = 0; axis < 3; ++axis) sampling.addressMode[axis] = modes[layout.address[axis]];
  sampling.filterMode = layout.linear != 0 ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  if (layout.kind != KP_TYPE_FLOAT && layout.scaled == 0) sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  if (layout.normalized != 0) sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  return sampling;
}

}  // namespace

std::unique_ptr<Sampler> create_cuda_sampler(Context& context, const kp_cpu_texture& layout) {
  const RelaxedScope scope(context);
  const Driver& driver = Driver::get();
  auto sampler = std::make_unique<CudaSampler>(context);
  CUDA_RESOURCE_DESC resource{};
  if (layout.rank == 0) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {device_address(layout.texels), format_of(layout), layout.channels,
                           size_in_bytes(layout)};
    sampler->texels = static_cast<std::byte*>(layout.texels);
  } else {
    const CUDA_ARRAY3D_DESCRIPTOR array{layout.size[0],
                                        layout.rank > 1 ? layout.size[1] : 0,
                                        layout.rank > 2 ? layout.size[2] : 0,
                                        format_of(layout),
                                        layout.channels,
                                        CUDA_ARRAY3D_SURFACE_LDST};
    const CUresult status = driver.array_create(&sampler->array, &array);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    check_cuda(status, texturing);
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = sampler->array;
    sampler->texels = reinterpret_cast<std::byte*>(sampler->array);
    sampler->is_array = true;
    CUsurfObject surface = 0;
    check_cuda(driver.surface_create(&surface, &resource), texturing);
    sampler->surface = surface;
  }
  const CUDA_TEXTURE_DESC sampling = sampling_of(layout);
  CUtexObject texture = 0;
  check_cuda(driver.texture_create(&texture, &resource, &sampling, nullptr), texturing);
  sampler->texture = texture;
  return sampler;
}

}  // namespace kp
