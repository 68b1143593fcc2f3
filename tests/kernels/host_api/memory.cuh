// Memory of each kind, copies, variables and pools.
#include "expect.cuh"

constexpr cudaMemLocation the_device{cudaMemLocationTypeDevice, 0};

__global__ void use_variables() { shared_count += table[threadIdx.x + 2] * factor; }

cudaMemoryType type_of(const void* address) {
  cudaPointerAttributes found{};
  OK(cudaPointerGetAttributes(&found, address));
  return found.type;
}

CASE(allocation) {
  int local = 0;
  int *x = &local, *pinned = nullptr, *managed = nullptr;
  OK(cudaMalloc(&x, 0));
  SAME(x, nullptr);
  OK(cudaFree(nullptr));
  GIVES(cudaErrorMemoryAllocation, cudaMalloc(&x, size_t{1} << 50));
  GIVES(cudaErrorMemoryAllocation, cudaMalloc(&x, SIZE_MAX));
  GIVES(cudaErrorInvalidValue, cudaMalloc((void**)nullptr, 4));
  GIVES(cudaErrorInvalidValue, cudaMallocManaged(&managed, 4, 0));
  OK(cudaMallocManaged(&managed, 0));
  OK(cudaMalloc(&x, 40));
  OK(cudaMallocHost(&pinned, 40));
  OK(cudaMallocManaged(&managed, 40));
  SAME(size_t(x) % 256, 0);
  SAME(Ints({type_of(&local), type_of(pinned + 9), type_of(x + 9), type_of(managed + 9)}),
       {0, 1, 2, 3});
  GIVES(cudaErrorInvalidValue, cudaFree(x + 1));
  GIVES(cudaErrorInvalidValue, cudaFree(&local));
  GIVES(cudaErrorInvalidValue, cudaFree(pinned));
  GIVES(cudaErrorInvalidValue, cudaFreeHost(x));
  GIVES(cudaErrorInvalidValue, cudaFreeHost(&local));
  OK(cudaFreeHost(pinned));
  OK(cudaFree(managed));
  OK(cudaFree(x));
  GIVES(cudaErrorInvalidValue, cudaFree(x));
}

CASE(registered_memory) {
  Ints host(4096, 4);
  int* mapped = nullptr;
  GIVES(cudaErrorInvalidValue, cudaHostGetDevicePointer(&mapped, host.data(), 0));
  GIVES(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(host.data()));
  OK(cudaHostRegister(host.data(), 4096, cudaHostRegisterMapped));
  GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(host.data() + 1, 8192, 0));
  SAME(type_of(host.data()), cudaMemoryTypeHost);
  OK(cudaHostGetDevicePointer(&mapped, host.data() + 1, 0));
  append<<<1, 1>>>(mapped, 2);
  OK(cudaDeviceSynchronize());
  SAME(host[1], 42);
  OK(cudaHostUnregister(host.data()));
  SAME(type_of(host.data()), cudaMemoryTypeUnregistered);
  unsigned flags = 0;
  OK(cudaHostAlloc(&mapped, 4, cudaHostAllocWriteCombined));
  OK(cudaHostGetFlags(&flags, mapped));
  SAME(flags, cudaHostAllocWriteCombined | cudaHostAllocMapped);
}

CASE(copies) {
  Ints host = counting(8), other(8);
  int *x = on_device({1, 2, 3, 4}), *y = on_device({0, 0, 0, 0});
  OK(cudaMemcpy(y + 1, x, 8, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpyAsync(y + 3, &host[7], 4, cudaMemcpyDefault));
  OK(cudaMemset(y, 0x301, 2));
  SAME(fetched(y, 4), {0x101, 1, 2, 7});
  OK(cudaMemcpy(other.data(), host.data(), 32, cudaMemcpyHostToHost));
  SAME(other, host);
  OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  OK(cudaMemset(nullptr, 0, 0));
  OK(cudaMemcpy(y, x, 4, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(x + 1, host.data(), 16, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(host.data(), x, 20, cudaMemcpyDefault));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(host.data(), x, 4, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(x, host.data(), 4, cudaMemcpyDeviceToHost));
  GIVES(cudaErrorInvalidValue, cudaMemcpy(x, nullptr, 4, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(x, y, 4, cudaMemcpyKind(7)));
  GIVES(cudaErrorInvalidValue, cudaMemset(x, 0, 17));
  GIVES(cudaErrorInvalidValue, cudaMemset(host.data(), 0, 4));
}

CASE(pitched_memory) {
  const Ints source = counting(24);
  Ints back(4, -1);
  char* plane = nullptr;
  size_t pitch = 0;
  OK(cudaMallocPitch(&plane, &pitch, 12, 3));
  SAME(pitch, 512);
  OK(cudaMemcpy2D(plane, pitch, source.data(), 16, 12, 3, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(plane + 8, pitch, 0, 4, 2));
  OK(cudaMemcpy2D(back.data(), 8, plane + pitch + 4, pitch, 8, 2, cudaMemcpyDeviceToHost));
  SAME(back, {5, 0, 9, 10});
  GIVES(cudaErrorInvalidPitchValue,
        cudaMemcpy2D(plane, pitch, source.data(), 8, 12, 3, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidValue,
        cudaMemcpy2D(plane, pitch, source.data(), 16, 12, 4, cudaMemcpyHostToDevice));
  GIVES(cudaErrorInvalidValue, cudaMemset2D(plane, 8, 0, 12, 2));

  cudaPitchedPtr volume;
  OK(cudaMalloc3D(&volume, {16, 3, 2}));
  cudaMemcpy3DParms in{}, out{};
  in.srcPtr = {(void*)source.data(), 16, 4, 3};
  in.dstPtr = out.srcPtr = volume;
  in.extent = {16, 3, 2};
  in.kind = out.kind = cudaMemcpyDefault;
  OK(cudaMemcpy3D(&in));
  OK(cudaMemset3D(volume, 0, {16, 2, 2}));
  out.srcPos = {4, 1, 0};
  out.dstPtr = {back.data(), 4, 1, 2};
  out.extent = {4, 2, 2};
  OK(cudaMemcpy3D(&out));
  SAME(back, {0, 9, 0, 21});
  in.srcPtr.pitch = 8;
  GIVES(cudaErrorInvalidPitchValue, cudaMemcpy3D(&in));
  out.srcPos.y = 2;
  GIVES(cudaErrorInvalidValue, cudaMemcpy3D(&out));
}

CASE(variables) {
  int value = 10;
  int* address = nullptr;
  size_t size = 0;
  SAME(shared_count, 7);
  OK(cudaMemcpyToSymbol(factor, &value, sizeof value));
  use_variables<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&value, shared_count, sizeof value));
  SAME(Ints({value, shared_count}), {37, 37});
  SAME(type_of(&shared_count), cudaMemoryTypeManaged);
  OK(cudaMemcpyToSymbolAsync(table, &value, sizeof value, sizeof value));
  OK(cudaGetSymbolAddress((void**)&address, table));
  SAME(fetched(address, 4), {1, 37, 3, 4});
  OK(cudaGetSymbolSize(&size, table));
  SAME(size, 16);
  OK(cudaGetSymbolAddress((void**)&address, factor));
  OK(cudaMemset(address, 0, 4));
  SAME(fetched(address), {0});
  GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(table, &value, 4, 16));
  GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(value, &value, 4));
  GIVES(cudaErrorInvalidMemcpyDirection,
        cudaMemcpyToSymbol(table, &value, 4, 0, cudaMemcpyDeviceToHost));
}

CASE(advice) {
  constexpr size_t size = 4 << 20;
  char* x = nullptr;
  OK(cudaMallocManaged(&x, size));
  const auto asked = [&](cudaMemRangeAttribute attribute, size_t length) {
    int value = 99;
    OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, x, length));
    return value;
  };
  OK(cudaMemAdvise(x, size / 2, cudaMemAdviseSetReadMostly, the_device));
  SAME(asked(cudaMemRangeAttributeReadMostly, size / 2), 1);
  SAME(asked(cudaMemRangeAttributeReadMostly, size), 0);
  SAME(asked(cudaMemRangeAttributePreferredLocation, size), cudaInvalidDeviceId);
  OK(cudaMemAdvise(x, size, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost}));
  SAME(asked(cudaMemRangeAttributePreferredLocation, size), cudaCpuDeviceId);
  OK(cudaMemAdvise(x, size, cudaMemAdviseSetAccessedBy, the_device));
  SAME(asked(cudaMemRangeAttributeAccessedBy, size), 0);
  OK(cudaMemPrefetchAsync(x, size, the_device, 0));
  OK(cudaDeviceSynchronize());
  SAME(asked(cudaMemRangeAttributeLastPrefetchLocation, size), 0);
  OK(cudaStreamAttachMemAsync(new_stream(), x));
  GIVES(cudaErrorInvalidValue, cudaMemPrefetchAsync(on_device({1}), 4, the_device, 0));
}

CASE(pools) {
  const cudaStream_t stream = new_stream();
  cudaMemPoolProps description{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, the_device};
  cudaMemPool_t pool, standard, current;
  OK(cudaDeviceGetDefaultMemPool(&standard, 0));
  GIVES(cudaErrorInvalidValue, cudaMemPoolDestroy(standard));
  OK(cudaMemPoolCreate(&pool, &description));
  const auto asked = [&](cudaMemPoolAttr attribute) {
    uint64_t value = 99;
    OK(cudaStreamSynchronize(stream));
    OK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
  };
  uint64_t threshold = 1 << 20;
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  SAME(asked(cudaMemPoolAttrReleaseThreshold), threshold);
  GIVES(cudaErrorInvalidValue,
        cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &threshold));
  int *x = nullptr, *y = nullptr;
  OK(cudaMallocFromPoolAsync(&x, 1024, pool, stream));
  OK(cudaDeviceSetMemPool(0, pool));
  OK(cudaMallocAsync(&y, 2048, stream));
  SAME(asked(cudaMemPoolAttrUsedMemCurrent), 3072);
  OK(cudaMemsetAsync(x, 0, 4, stream));
  append<<<1, 1, 0, stream>>>(x, 6);
  OK(cudaFreeAsync(y, stream));
  SAME(asked(cudaMemPoolAttrUsedMemCurrent), 1024);
  SAME(asked(cudaMemPoolAttrUsedMemHigh), 3072);
  OK(cudaMemPoolDestroy(pool));
  OK(cudaDeviceGetMemPool(&current, 0));
  SAME(current, standard);
  SAME(fetched(x), {6});
  OK(cudaFree(x));
  OK(cudaFreeAsync(on_device({1}), stream));
}
