// Arrays, and the texture and surface objects over them.
#include "expect.cuh"

enum Read { linear, plane, volume, layers, cubemap, level };

__global__ void sample(int* out, cudaTextureObject_t texture, Read how, float x, float y, float z) {
  if (how == linear) *out = tex1Dfetch<int>(texture, x);
  if (how == plane) *out = tex2D<int>(texture, x, y);
  if (how == volume) *out = tex3D<int>(texture, x, y, z);
  if (how == layers) *out = tex2DLayered<int>(texture, x, y, z);
  if (how == cubemap) *out = texCubemap<int>(texture, x, y, z);
  if (how == level) *out = tex2DLod<int>(texture, x, y, z);
}

__global__ void write_surface(cudaSurfaceObject_t surface) { surf2Dwrite(77, surface, 4, 1); }

int sampled(const cudaResourceDesc& resource, Read how, float x, float y = 0, float z = 0,
            cudaTextureDesc description = {}, const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &description, view));
  int* out = on_device({-1});
  sample<<<1, 1>>>(out, texture, how, x, y, z);
  const int value = fetched(out)[0];
  OK(cudaDestroyTextureObject(texture));
  return value;
}

constexpr cudaChannelFormatDesc one_int{32, 0, 0, 0, cudaChannelFormatKindSigned};

cudaResourceDesc counting_array(cudaExtent extent, unsigned flags = 0) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  OK(cudaMalloc3DArray(&resource.res.array.array, &one_int, extent, flags));
  Ints values = counting(100);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {values.data(), extent.width * sizeof(int), extent.width, extent.height};
  copy.dstArray = resource.res.array.array;
  copy.extent = {extent.width, extent.height, extent.depth ? extent.depth : 1};
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  return resource;
}

CASE(array_shapes) {
  SAME(sampled(counting_array({4, 3, 0}), plane, 1, 2), 9);
  SAME(sampled(counting_array({4, 3, 2}), volume, 1, 2, 1), 21);
  SAME(sampled(counting_array({4, 3, 2}, cudaArrayLayered), layers, 2, 0, 1), 14);
  SAME(sampled(counting_array({1, 1, 6}, cudaArrayCubemap), cubemap, 0, -1, 0), 3);
  cudaArray_t array;
  const cudaChannelFormatDesc three{8, 8, 8, 0}, uneven{8, 16, 0, 0};
  GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &three, 4, 4));
  GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &uneven, 4, 4));
  GIVES(cudaErrorInvalidValue, cudaMallocArray(&array, &one_int, 0, 4));
  GIVES(cudaErrorInvalidValue, cudaMallocArray(&array, &one_int, 1 << 20, 4));
  GIVES(cudaErrorInvalidValue, cudaMalloc3DArray(&array, &one_int, {2, 2, 5}, cudaArrayCubemap));
  GIVES(cudaErrorInvalidValue, cudaMalloc3DArray(&array, &one_int, {2, 0, 2}));
}

CASE(array_copies) {
  const cudaResourceDesc resource = counting_array({4, 3, 0}, cudaArraySurfaceLoadStore);
  cudaArray_t array = resource.res.array.array;
  cudaExtent extent;
  OK(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
  SAME(Ints({int(extent.width), int(extent.height), int(extent.depth)}), {4, 3, 0});
  cudaSurfaceObject_t surface = 0;
  OK(cudaCreateSurfaceObject(&surface, &resource));
  write_surface<<<1, 1>>>(surface);
  Ints host{50, 51, 52, 53};
  OK(cudaMemcpy2DToArray(array, 8, 1, host.data(), 8, 4, 2, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DFromArray(host.data(), 8, array, 4, 1, 8, 2, cudaMemcpyDeviceToHost));
  SAME(host, {77, 50, 9, 52});
  OK(cudaMemcpyFromArray(host.data(), array, 8, 0, 16, cudaMemcpyDeviceToHost));
  SAME(host, {2, 3, 4, 77});
  GIVES(cudaErrorInvalidValue,
        cudaMemcpy2DToArray(array, 12, 0, host.data(), 8, 8, 1, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidMemcpyDirection,
        cudaMemcpy2DToArray(array, 0, 0, host.data(), 8, 8, 1, cudaMemcpyDeviceToHost));
  OK(cudaDestroySurfaceObject(surface));
  OK(cudaFreeArray(array));
}

CASE(textures) {
  int* x = on_device(counting(64));
  cudaResourceDesc line{cudaResourceTypeLinear}, pitched{cudaResourceTypePitch2D};
  line.res.linear = {x, one_int, 40};
  pitched.res.pitch2D = {x, one_int, 3, 4, 32};
  SAME(sampled(line, linear, 9), 9);
  SAME(sampled(line, linear, -1), 0);
  SAME(sampled(pitched, plane, 7, 2), 18);
  cudaTextureDesc description{{cudaAddressModeMirror, cudaAddressModeWrap}};
  description.normalizedCoords = 1;
  SAME(sampled(counting_array({4, 2, 0}), plane, 1.125, 1.25, 0, description), 3);
  description.addressMode[1] = cudaAddressModeBorder;
  SAME(sampled(counting_array({4, 2, 0}), plane, 1.125, 1.25, 0, description), 0);

  cudaTextureObject_t texture = 0;
  cudaResourceDesc found;
  OK(cudaCreateTextureObject(&texture, &pitched, &description, nullptr));
  OK(cudaGetTextureObjectResourceDesc(&found, texture));
  SAME(found.res.pitch2D.pitchInBytes, 32);
  description.filterMode = cudaFilterModeLinear;
  GIVES(cudaErrorInvalidFilterSetting,
        cudaCreateTextureObject(&texture, &pitched, &description, nullptr));
  description = {};
  description.readMode = cudaReadModeNormalizedFloat;
  GIVES(cudaErrorInvalidNormSetting,
        cudaCreateTextureObject(&texture, &pitched, &description, nullptr));
  line.res.linear.desc.f = cudaChannelFormatKindFloat;
  GIVES(cudaErrorInvalidNormSetting,
        cudaCreateTextureObject(&texture, &line, &description, nullptr));
  description = {};
  pitched.res.pitch2D.pitchInBytes = 20;
  GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&texture, &pitched, &description, nullptr));
  line.res.linear.devPtr = x + 1;
  GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&texture, &line, &description, nullptr));
  OK(cudaDestroyTextureObject(12345));
}

CASE(mipmaps_and_views) {
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  cudaMipmappedArray_t& mipmap = resource.res.mipmap.mipmap;
  OK(cudaMallocMipmappedArray(&mipmap, &one_int, {5, 2, 0}, 3));
  cudaArray_t second;
  cudaExtent extent;
  GIVES(cudaErrorInvalidValue, cudaGetMipmappedArrayLevel(&second, mipmap, 3));
  OK(cudaGetMipmappedArrayLevel(&second, mipmap, 1));
  OK(cudaArrayGetInfo(nullptr, &extent, nullptr, second));
  SAME(Ints({int(extent.width), int(extent.height)}), {2, 1});
  const int texels[] = {30, 31};
  OK(cudaMemcpy2DToArray(second, 0, 0, texels, 8, 8, 1, cudaMemcpyHostToDevice));
  cudaTextureDesc description{};
  description.normalizedCoords = 1;
  description.maxMipmapLevelClamp = 2;
  SAME(sampled(resource, level, 0.75, 0.5, 1, description), 31);
  OK(cudaFreeMipmappedArray(mipmap));

  const cudaResourceViewDesc view{cudaResViewFormatSignedInt1, 2, 2, 3, 0, 0, 1, 2};
  SAME(sampled(counting_array({2, 2, 3}, cudaArrayLayered), layers, 1, 0, 1, {}, &view), 9);
}
