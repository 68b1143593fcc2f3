#include "backends/cpu/runtime/memory.hpp"

#include <cstdlib>
#include <map>

#include "backends/cpu/cores/figures.hpp"
#include "backends/cpu/cores/run_kernel.hpp"
#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/capture.hpp"
#include "backends/cpu/runtime/checked_launch.hpp"
#include "backends/cpu/runtime/code.hpp"
#include "backends/cpu/runtime/errors.hpp"
#include "backends/cpu/runtime/quarantine.hpp"
#include "support/huge_pages.hpp"

namespace kp::runtime {
namespace {

struct AllocationsByAddress : std::map<uintptr_t, Allocation*, std::greater<>> {};

/// How many of them the host may use too.
size_t shared_allocations = 0;
bool any_may_be_unwritten = false;

uintptr_t as_number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

Allocation* last_overlapping(const void* address, size_t size) {
  const AllocationsByAddress& all = lasting<AllocationsByAddress>();
  const auto found = all.lower_bound(sum(as_number(address), size - 1));
  if (found == all.end()) return nullptr;
  return found->first + found->second->size > as_number(address) ? found->second : nullptr;
}

size_t aligned_size(size_t size) {
  return sum(size, cuda_alignment - 1) / cuda_alignment * cuda_alignment;
}

void allocate(void** address, Allocation::Kind kind, size_t size, unsigned flags = 0) {
  pointee(address) = nullptr;
  refuse_if_strict_capture();
  if (size == 0) return;
  const auto allocation = std::make_shared<Allocation>(kind, size);
  allocation->flags = flags;
  allocation->open();
  *address = allocation->address;
}

void free_allocation(void* address, Allocation::Kind one_kind, Allocation::Kind other_kind) {
  refuse_if_strict_capture();
  if (!address) return;
  await_backlog();
  const auto allocation = Allocation::at(address);
  require(allocation && allocation->address == address && allocation->is_open());
  require(allocation->kind == one_kind || allocation->kind == other_kind || allocation->usage);
  allocation->close();
}

bool holds_range(std::span<std::byte> bytes, const void* address, size_t size) {
  return size <= as_number(bytes.data()) + bytes.size() - as_number(address);
}

}  // namespace

std::shared_ptr<std::byte> allocate_bytes(size_t size) {
  // calloc leaves large blocks untouched.
  void* block = fits_in_memory(size) ? std::calloc(size + cuda_alignment, 1) : nullptr;
  require(block, cudaErrorMemoryAllocation);
  prefer_huge_pages(static_cast<std::byte*>(block), size);
  const size_t padding = aligned_size(as_number(block)) - as_number(block);
  return {static_cast<std::byte*>(block) + padding, [block](std::byte*) { std::free(block); }};
}

Allocation::Allocation(Kind its_kind, size_t its_size)
    : kind(its_kind), size(its_size), storage(allocate_bytes(size)), address(storage.get()) {
  // The program may have freed memory here that it had registered.
  while (Allocation* stale = last_overlapping(address, size))
    std::static_pointer_cast<Allocation>(stale->shared_from_this())->close();
  lasting<AllocationsByAddress>()[as_number(address)] = this;
  if (kind != Kind::device) ++shared_allocations;
}

Allocation::Allocation(void* its_address, size_t its_size)
    : kind(Kind::registered), size(its_size), address(static_cast<std::byte*>(its_address)) {
  lasting<AllocationsByAddress>()[as_number(address)] = this;
  ++shared_allocations;
}

Allocation::~Allocation() {
  if (kind != Kind::device) --shared_allocations;
  lasting<AllocationsByAddress>().erase(as_number(address));
  if (freed_) {
    freed_.reset();
    quarantine(std::move(storage), size);
    return;
  }
  after_unlocking([kept = std::move(storage)] { wait_for_running_kernel(); });
}

std::shared_ptr<Allocation> Allocation::at(const void* address) {
  Allocation* found = last_overlapping(address, 1);
  return found ? std::static_pointer_cast<Allocation>(found->shared_from_this()) : nullptr;
}

bool Allocation::any_overlaps(const void* address, size_t size) {
  return last_overlapping(address, size) != nullptr;
}

void Allocation::open() {
  freed_.reset();
  known_ = {address, size, kind != Kind::registered || (flags & cudaHostRegisterReadOnly) == 0};
  if (kind == Kind::device && tracks_unwritten()) {
    engine::mark_unwritten(address, size);
    any_may_be_unwritten = true;
  }
  retain();
  if (!usage) return;
  usage->current += size;
  usage->high = std::max(usage->high, usage->current);
}

void Allocation::close() {
  if (usage && is_open()) usage->current -= size;
  known_ = {};
  if (storage && is_open() && current_checks().any()) freed_.emplace(address, size);
  release();
}

void require_range(const void* address, size_t size, bool writes, bool on_device) {
  require(address && sum(as_number(address), size) != SIZE_MAX);
  if (const auto allocation = Allocation::at(address))
    return require(holds_range({allocation->address, allocation->size}, address, size));
  if (const auto variable = variable_at(address))
    return require(holds_range(variable->bytes, address, size));
  if (!on_device || engine::find_known(as_number(address), size, writes)) return;
  require(reaches_host_memory() && !engine::find_known(as_number(address), 1, false));
}

bool host_shares_memory() { return shared_allocations > 0 || has_managed_variables(); }

bool tracks_unwritten() { return checking::has(current_checks(), engine::Check::uninitialized); }

void note_unseen_writes() {
  const bool was_followed = tracks_unwritten();
  if (was_followed ? host_shares_memory() : any_may_be_unwritten) {
    for (const auto& [start, allocation] : lasting<AllocationsByAddress>()) {
      if (!was_followed || allocation->kind != Allocation::Kind::device)
        engine::mark_written(allocation->address, allocation->size);
    }
    mark_managed_variables_written();
  }
  any_may_be_unwritten = was_followed;
}

cudaMemoryType memory_type_of(const void* address) {
  if (const auto allocation = Allocation::at(address)) {
    if (allocation->kind == Allocation::Kind::device) return cudaMemoryTypeDevice;
    return allocation->kind == Allocation::Kind::managed ? cudaMemoryTypeManaged
                                                         : cudaMemoryTypeHost;
  }
  if (const auto variable = variable_at(address); variable && variable->is_managed)
    return cudaMemoryTypeManaged;
  return engine::find_known(as_number(address), 1, false) ? cudaMemoryTypeDevice
                                                          : cudaMemoryTypeUnregistered;
}

STAND_IN(cudaMalloc, void** address, size_t size) {
  allocate(address, Allocation::Kind::device, size);
}

STAND_IN(cudaMallocPitch, void** address, size_t* pitch, size_t width, size_t height) {
  pointee(pitch) = height == 0 ? 0 : aligned_size(width);
  allocate(address, Allocation::Kind::device, product(*pitch, height));
}

STAND_IN(cudaMalloc3D, cudaPitchedPtr* result, cudaExtent extent) {
  pointee(result) = {nullptr, aligned_size(extent.width), extent.width, extent.height};
  allocate(&result->ptr, Allocation::Kind::device,
           product(result->pitch, product(extent.height, extent.depth)));
}

STAND_IN(cudaMallocManaged, void** address, size_t size, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  allocate(address, Allocation::Kind::managed, size);
}

STAND_IN(cudaMallocHost, void** address, size_t size) {
  allocate(address, Allocation::Kind::pinned, size);
}

STAND_IN(cudaHostAlloc, void** address, size_t size, unsigned flags) {
  require_flags(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
  allocate(address, Allocation::Kind::pinned, size, flags);
}

STAND_IN_TO_RELEASE(cudaFree, void* address) {
  free_allocation(address, Allocation::Kind::device, Allocation::Kind::managed);
}

STAND_IN_TO_RELEASE(cudaFreeHost, void* address) {
  free_allocation(address, Allocation::Kind::pinned, Allocation::Kind::pinned);
}

STAND_IN(cudaHostRegister, void* address, size_t size, unsigned flags) {
  require(address && size > 0 && sum(as_number(address), size) != SIZE_MAX);
  require_flags(flags, cudaHostRegisterPortable | cudaHostRegisterMapped |
                           cudaHostRegisterIoMemory | cudaHostRegisterReadOnly);
  if (const auto other = Allocation::at(address)) require(!other->storage);
  require(!Allocation::any_overlaps(address, size), cudaErrorHostMemoryAlreadyRegistered);
  const auto allocation = std::make_shared<Allocation>(address, size);
  allocation->flags = flags;
  allocation->open();
}

STAND_IN_TO_RELEASE(cudaHostUnregister, void* address) {
  require(address);
  await_backlog();
  const auto allocation = Allocation::at(address);
  require(allocation != nullptr, cudaErrorHostMemoryNotRegistered);
  require(allocation->kind == Allocation::Kind::registered && allocation->address == address);
  allocation->close();
}

STAND_IN(cudaHostGetDevicePointer, void** device_address, void* address, unsigned flags) {
  // Kernport's own buffers are here too, whichever kind they are.
  const auto allocation = Allocation::at(address);
  require(flags == 0 && memory_type_of(address) != cudaMemoryTypeUnregistered &&
          (!allocation || allocation->kind != Allocation::Kind::device));
  pointee(device_address) = address;
}

STAND_IN(cudaHostGetFlags, unsigned* flags, void* address) {
  require(memory_type_of(address) == cudaMemoryTypeHost);
  pointee(flags) = Allocation::at(address)->flags | cudaHostAllocMapped;
}

STAND_IN(cudaPointerGetAttributes, cudaPointerAttributes* result, const void* address) {
  const cudaMemoryType type = memory_type_of(address);
  const bool is_known = type != cudaMemoryTypeUnregistered;
  void* same = const_cast<void*>(address);
  pointee(result) = {type, is_known ? 0 : cudaInvalidDeviceId, is_known ? same : nullptr,
                     type == cudaMemoryTypeDevice ? nullptr : same};
}

STAND_IN(cudaMemGetInfo, size_t* free, size_t* total) {
  const SystemMemory memory = system_memory();
  set_if_given(free, memory.free);
  set_if_given(total, memory.total);
}

}  // namespace kp::runtime
