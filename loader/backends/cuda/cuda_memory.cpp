#include "backends/cuda/cuda_memory.hpp"

#include <unistd.h>

#include <algorithm>

#include "cuda/errors.hpp"
#include "support/error.hpp"
#include "support/file.hpp"

namespace kp {

namespace {

constexpr size_t most_spares = 8192;  // a garbage collector frees thousands at once
constexpr ptrdiff_t most_searched = 64;
constexpr size_t most_spare_bytes = size_t{256} << 20U;

}  // namespace

CudaMemory::CudaMemory(Context& context, const Gpu& gpu)
    : context_(context),
      index_(gpu.index),
      total_(static_cast<size_t>(gpu.properties.total_memory)),
      pooled_(environment_switch("KERNPORT_MEMORY_POOL", true) && gpu.has_pools) {}

CUmemoryPool CudaMemory::pool() {
  if (CUmemoryPool made = pool_) return made;
  const std::scoped_lock guard(pool_lock_);
  if (pool_) return pool_;
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, index_};
  CUmemoryPool made = nullptr;
  uint64_t keep = UINT64_MAX;
  check_cuda(Driver::get().pool_create(&made, &properties), "creating a memory pool");
  check_cuda(Driver::get().pool_set_attribute(made, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep),
             "creating a memory pool");
  return pool_ = made;
}

CUresult CudaMemory::allocate_block(CUdeviceptr* memory, size_t size, CUstream stream) {
  if (pooled_) {
    if (!stream) refuse_if_default_stream_is_barred();
    return Driver::get().pool_allocate(memory, size, pool(), stream);
  }
  const CUresult status = Driver::get().allocate(memory, size);
  if (status == CUDA_SUCCESS) unpooled_bytes_ += size;
  return status;
}

void CudaMemory::free_block(Block block, CUstream stream) {
  if (pooled_) {
    Driver::get().pool_free(device_address(block.memory), stream);
    return;
  }
  unpooled_bytes_ -= block.size;
  // cuMemFree would wait too, but hold up other threads meanwhile.
  Driver::get().stream_synchronize(stream);
  Driver::get().free(device_address(block.memory));
}

std::byte* CudaMemory::take_spare(size_t size) {
  context_.get();  // which fails after a fork or a reset
  const std::scoped_lock guard(spares_lock_);
  const auto last = spares_.rbegin() + std::min(std::ssize(spares_), most_searched);
  const auto found = std::ranges::find(spares_.rbegin(), last, size, &Block::size);
  if (found == last) return nullptr;
  std::byte* memory = found->memory;
  spare_bytes_ -= size;
  spares_.erase(std::prev(found.base()));
  return memory;
}

void CudaMemory::free_on_default_stream(Block block) noexcept {
  if (is_forked_from_cuda) return;  // another thread may have left the list half changed
  {
    const std::scoped_lock guard(spares_lock_);
    // One that is too large to keep goes first, and alone.
    spares_.insert(block.size > most_spare_bytes ? spares_.begin() : spares_.end(), block);
    spare_bytes_ += block.size;
    if (!limited_ && spares_.size() <= most_spares && spare_bytes_ <= most_spare_bytes) return;
  }
  limited_ ? free_spares(0, 0) : free_spares(most_spares, most_spare_bytes);
}

void CudaMemory::free_spares(size_t kept_count, size_t kept_bytes) noexcept {
  release_quietly(context_, [&] {
    if (default_stream_is_barred()) return;
    const std::scoped_lock guard(spares_lock_);
    while (spares_.size() > kept_count || spare_bytes_ > kept_bytes) {
      free_block(spares_.front(), nullptr);
      spare_bytes_ -= spares_.front().size;
      spares_.pop_front();
    }
  });
}

std::byte* CudaMemory::allocate(size_t size, MemoryKind kind, CUstream stream) {
  if (std::byte* spare = kind == MemoryKind::device && !stream ? take_spare(size) : nullptr)
    return spare;
  const RelaxedScope scope(context_);
  void* memory = nullptr;
  CUdeviceptr address = 0;
  CUresult status = CUDA_ERROR_OUT_OF_MEMORY;
  if (kind == MemoryKind::device) {
    // Before it refused more, a pool could take all that is free, which others may need.
    if (size <= total_) status = allocate_block(&address, size, stream);
  } else if (kind == MemoryKind::pinned) {
    const auto most = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    if (size <= most)
      status = Driver::get().allocate_pinned(&memory, size, CU_MEMHOSTALLOC_PORTABLE);
  } else if (size <= figures().free) {  // CUDA would grant more, which can stall the whole GPU
    status = Driver::get().allocate_managed(&address, size, CU_MEM_ATTACH_GLOBAL);
  }
  if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check_cuda(status, "allocating a buffer");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return memory ? static_cast<std::byte*>(memory) : reinterpret_cast<std::byte*>(address);
}

void CudaMemory::deallocate(std::byte* memory, size_t size, MemoryKind kind,
                            CUstream stream) noexcept {
  if (kind == MemoryKind::device && !stream) {
    free_on_default_stream({memory, size});
    return;
  }
  release_quietly(context_, [&] {
    if (kind == MemoryKind::device) return free_block({memory, size}, stream);
    kind == MemoryKind::pinned ? Driver::get().free_pinned(memory)
                               : Driver::get().free(device_address(memory));
  });
}

Device::MemoryFigures CudaMemory::figures() {
  constexpr const char* doing = "reading the GPU's memory figures";
  const RelaxedScope scope(context_);
  Device::MemoryFigures figures{};
  check_cuda(Driver::get().memory_figures(&figures.free, &figures.total), doing);
  figures.reserved = unpooled_bytes_;
  if (!pooled_) return figures;
  check_cuda(Driver::get().pool_get_attribute(pool(), CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                                              &figures.reserved),
             doing);
  return figures;
}

void CudaMemory::trim() {
  const RelaxedScope scope(context_);
  free_spares(0, 0);
  if (!pooled_) return;
  // The pool lets go only of what the host has seen freed.
  if (!default_stream_is_barred())
    check_cuda(Driver::get().stream_synchronize(nullptr), "trimming the memory pool");
  check_cuda(Driver::get().pool_trim(pool(), 0), "trimming the memory pool");
}

void CudaMemory::keep_at_most(uint64_t bytes) {
  const RelaxedScope scope(context_);
  limited_ = bytes != UINT64_MAX;
  free_spares(0, 0);
  if (!pooled_) return;
  check_cuda(Driver::get().pool_set_attribute(pool(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes),
             "limiting the memory pool");
}

void CudaMemory::open_to(int gpu) {
  if (!pooled_) return;  // cuCtxEnablePeerAccess covers what cuMemAlloc gives
  const RelaxedScope scope(context_);
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, gpu},
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check_cuda(Driver::get().pool_set_access(pool(), &access, 1), "enabling peer access");
}

MemoryKind CudaMemory::classify(const std::byte* address, size_t size) {
  const RelaxedScope scope(context_);
  const auto at = device_address(address);
  unsigned type = 0;
  unsigned managed = 0;
  int gpu = 0;
  CUdeviceptr start = 0;
  size_t length = 0;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&type, &managed, &gpu, &start, &length};
  check_cuda(Driver::get().pointer_attributes(names.size(), names.data(), values.data(), at),
             "asking about foreign memory");
  if (type == 0) fail(KP_ARGUMENT_ERROR, "CUDA knows no memory at {:#x}", at);
  if (length > 0 && size > start + length - at) {
    fail(KP_ARGUMENT_ERROR, "the array needs {} bytes, and the allocation at {:#x} has {} left",
         size, at, start + length - at);
  }
  if (managed != 0) return MemoryKind::managed;
  if (type == CU_MEMORYTYPE_HOST) return MemoryKind::pinned;
  if (gpu != index_) fail(KP_ARGUMENT_ERROR, "the memory is on cuda:{}, not cuda:{}", gpu, index_);
  return MemoryKind::device;
}

}  // namespace kp
