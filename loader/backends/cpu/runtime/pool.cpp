#include "backends/cpu/runtime/pool.hpp"

#include <array>
#include <map>

#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/properties.hpp"

namespace kp::runtime {
namespace {

/// It counts its memory and keeps none: the C library's allocator does that.
struct Pool final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidValue;
  explicit Pool(const cudaMemPoolProps& given) : description(given) {}

  cudaMemPoolProps description;
  bool is_default = false;
  std::shared_ptr<Usage> usage = std::make_shared<Usage>();
  std::array<int, 3> reuse_policies{1, 1, 1};
  uint64_t release_threshold = 0;
  cudaMemAccessFlags access_from_elsewhere = cudaMemAccessFlagsProtNone;
};

/// The pools of one location and type of memory.
struct PoolChoice {
  cudaMemPool_t by_default = nullptr;
  cudaMemPool_t current = nullptr;
};

struct PoolChoices : std::map<std::pair<cudaMemLocationType, cudaMemAllocationType>, PoolChoice> {};

struct GraphMemory {
  std::shared_ptr<Usage> usage = std::make_shared<Usage>();
};

void require_pool_description(const cudaMemPoolProps& description) {
  require(description.allocType == cudaMemAllocationTypePinned ||
          description.allocType == cudaMemAllocationTypeManaged);
  if (description.allocType == cudaMemAllocationTypePinned ||
      description.location.type != cudaMemLocationTypeNone)
    require_location(description.location);
  if (description.handleTypes != cudaMemHandleTypeNone)
    refuse_unsupported("pools that processes share");
}

PoolChoice& pools_of(cudaMemLocation location, cudaMemAllocationType type) {
  const cudaMemPoolProps description{.allocType = type, .location = location};
  require_pool_description(description);
  PoolChoice& choice = lasting<PoolChoices>()[{location.type, type}];
  if (!find_or_null<Pool>(choice.by_default)) {
    const auto pool = create<Pool>(description);
    pool->is_default = true;
    choice.by_default = pool->handle<cudaMemPool_t>();
  }
  if (!find_or_null<Pool>(choice.current)) choice.current = choice.by_default;
  return choice;
}

PoolChoice& pools_of(int device) {
  return pools_of({cudaMemLocationTypeDevice, device}, cudaMemAllocationTypePinned);
}

void choose_pool(PoolChoice& choice, cudaMemPool_t handle) {
  const cudaMemPoolProps& given = find<Pool>(handle)->description;
  require(&pools_of(given.location, given.allocType) == &choice);
  choice.current = handle;
}

bool is_on_device(const cudaMemLocation& location) {
  return location.type == cudaMemLocationTypeDevice;
}

Allocation::Kind kind_for(const cudaMemPoolProps& description) {
  if (description.allocType == cudaMemAllocationTypeManaged) return Allocation::Kind::managed;
  return is_on_device(description.location) ? Allocation::Kind::device : Allocation::Kind::pinned;
}

void allocate_from(cudaMemPool_t handle, void** address, size_t size, cudaStream_t stream) {
  pointee(address) = nullptr;
  const auto pool = find<Pool>(handle);
  const bool is_captured = use_stream(stream)->point.capture != nullptr;
  if (size == 0) return;
  if (is_captured) {
    cudaMemAllocNodeParams parameters{.poolProps = pool->description, .bytesize = size};
    submit(stream, std::make_shared<AllocationWork>(parameters));
    *address = parameters.dptr;
    return;
  }
  refuse_if_strict_capture();
  const size_t most = pool->description.maxSize;
  require(most == 0 || sum(pool->usage->current, size) <= most, cudaErrorMemoryAllocation);
  const auto allocation = std::make_shared<Allocation>(kind_for(pool->description), size);
  allocation->usage = pool->usage;
  allocation->open();
  *address = allocation->address;
}

std::shared_ptr<Allocation> allocation_starting_at(const void* address) {
  auto allocation = Allocation::at(address);
  require(allocation && allocation->address == address);
  return allocation;
}

int* reuse_policy(Pool& pool, cudaMemPoolAttr attribute) {
  const size_t index = size_t{attribute} - cudaMemPoolReuseFollowEventDependencies;
  return index < pool.reuse_policies.size() ? &pool.reuse_policies[index] : nullptr;
}

void reset_high_mark(Usage& usage, const void* value) {
  require(pointee(static_cast<const uint64_t*>(value)) == 0);
  usage.high = usage.current;
}

}  // namespace

AllocationWork::AllocationWork(cudaMemAllocNodeParams& given) : Work(cudaGraphNodeTypeMemAlloc) {
  require_pool_description(given.poolProps);
  require(given.bytesize > 0);
  allocation = std::make_shared<Allocation>(kind_for(given.poolProps), given.bytesize);
  allocation->usage = lasting<GraphMemory>().usage;
  given.dptr = allocation->address;
  parameters = {.poolProps = given.poolProps, .bytesize = given.bytesize, .dptr = given.dptr};
}

void AllocationWork::run() const { allocation->open(); }

FreeWork::FreeWork(void* address)
    : Work(cudaGraphNodeTypeMemFree), allocation(allocation_starting_at(address)) {
  require(allocation->usage == lasting<GraphMemory>().usage);
}

void FreeWork::run() const { allocation->close(); }

STAND_IN(cudaMallocAsync, void** address, size_t size, cudaStream_t stream) {
  allocate_from(pools_of(0).current, address, size, stream);
}

STAND_IN(cudaMallocFromPoolAsync, void** address, size_t size, cudaMemPool_t pool,
         cudaStream_t stream) {
  allocate_from(pool, address, size, stream);
}

STAND_IN_TO_RELEASE(cudaFreeAsync, void* address, cudaStream_t stream) {
  const bool is_captured = use_stream(stream)->point.capture != nullptr;
  if (!address) return;
  if (is_captured) return submit(stream, std::make_shared<FreeWork>(address));
  await_backlog();
  const auto allocation = allocation_starting_at(address);
  require(allocation->is_open() &&
          (allocation->usage || allocation->kind == Allocation::Kind::device));
  allocation->close();
}

STAND_IN(cudaMemPoolCreate, cudaMemPool_t* pool, const cudaMemPoolProps* description) {
  require(pool);
  require_pool_description(pointee(description));
  *pool = create<Pool>(*description)->handle<cudaMemPool_t>();
}

STAND_IN_TO_RELEASE(cudaMemPoolDestroy, cudaMemPool_t handle) {
  const auto pool = find<Pool>(handle);
  require(!pool->is_default);
  pool->destroy();
}

STAND_IN(cudaDeviceGetDefaultMemPool, cudaMemPool_t* pool, int device) {
  pointee(pool) = pools_of(device).by_default;
}

STAND_IN(cudaDeviceGetMemPool, cudaMemPool_t* pool, int device) {
  pointee(pool) = pools_of(device).current;
}

STAND_IN(cudaDeviceSetMemPool, int device, cudaMemPool_t pool) {
  choose_pool(pools_of(device), pool);
}

STAND_IN(cudaMemGetDefaultMemPool, cudaMemPool_t* pool, cudaMemLocation* location,
         cudaMemAllocationType type) {
  pointee(pool) = pools_of(pointee(location), type).by_default;
}

STAND_IN(cudaMemGetMemPool, cudaMemPool_t* pool, cudaMemLocation* location,
         cudaMemAllocationType type) {
  pointee(pool) = pools_of(pointee(location), type).current;
}

STAND_IN(cudaMemSetMemPool, cudaMemLocation* location, cudaMemAllocationType type,
         cudaMemPool_t pool) {
  choose_pool(pools_of(pointee(location), type), pool);
}

STAND_IN(cudaMemPoolTrimTo, cudaMemPool_t pool, size_t /*kept*/) { find<Pool>(pool); }

STAND_IN(cudaMemPoolGetAttribute, cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  const auto pool = find<Pool>(handle);
  if (const int* policy = reuse_policy(*pool, attribute)) {
    pointee(static_cast<int*>(value)) = *policy;
    return;
  }
  uint64_t& result = pointee(static_cast<uint64_t*>(value));
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold: result = pool->release_threshold; break;
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent: result = pool->usage->current; break;
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh: result = pool->usage->high; break;
    default: refuse(cudaErrorInvalidValue);
  }
}

STAND_IN(cudaMemPoolSetAttribute, cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  const auto pool = find<Pool>(handle);
  if (int* policy = reuse_policy(*pool, attribute)) {
    *policy = pointee(static_cast<const int*>(value));
  } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
    pool->release_threshold = pointee(static_cast<const uint64_t*>(value));
  } else {
    require(attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh);
    reset_high_mark(*pool->usage, value);
  }
}

STAND_IN(cudaMemPoolSetAccess, cudaMemPool_t handle, const cudaMemAccessDesc* list, size_t count) {
  const auto pool = find<Pool>(handle);
  require(list || count == 0);
  for (const cudaMemAccessDesc& access : std::span(list, count)) {
    require_location(access.location);
    if (is_on_device(access.location) == is_on_device(pool->description.location)) {
      require(access.flags == cudaMemAccessFlagsProtReadWrite, cudaErrorInvalidDevice);
    } else {
      pool->access_from_elsewhere = access.flags;
    }
  }
}

STAND_IN(cudaMemPoolGetAccess, cudaMemAccessFlags* flags, cudaMemPool_t handle,
         cudaMemLocation* location) {
  const auto pool = find<Pool>(handle);
  require_location(pointee(location));
  pointee(flags) = is_on_device(*location) == is_on_device(pool->description.location)
                       ? cudaMemAccessFlagsProtReadWrite
                       : pool->access_from_elsewhere;
}

STAND_IN(cudaDeviceGraphMemTrim, int device) { require_device(device); }

STAND_IN(cudaDeviceGetGraphMemAttribute, int device, cudaGraphMemAttributeType attribute,
         void* value) {
  require_device(device);
  require(attribute <= cudaGraphMemAttrReservedMemHigh);
  const Usage& usage = *lasting<GraphMemory>().usage;
  const bool is_high =
      attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
  pointee(static_cast<uint64_t*>(value)) = is_high ? usage.high : usage.current;
}

STAND_IN(cudaDeviceSetGraphMemAttribute, int device, cudaGraphMemAttributeType attribute,
         void* value) {
  require_device(device);
  require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh);
  reset_high_mark(*lasting<GraphMemory>().usage, value);
}

}  // namespace kp::runtime
