#include "backends/cpu/engine/units/heap.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "backends/cpu/engine/checking.hpp"
#include "backends/cpu/engine/units/instructions.hpp"

namespace kp::engine {
namespace {

constexpr uint64_t heap_granule = 16;
constexpr uint64_t usual_heap_size = uint64_t{8} << 20;

uint64_t next_multiple(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace

uint64_t Heap::allocate(uint64_t size, uint64_t alignment) {
  constexpr uint64_t beyond_all_memory = uint64_t{1} << 48;
  if (size > beyond_all_memory || alignment > beyond_all_memory) return 0;
  alignment = std::max(alignment, heap_granule);
  size = next_multiple(std::max(size, heap_granule), heap_granule);
  const std::pair<uint64_t, uint64_t> enough{size + alignment - heap_granule, 0};

  const std::scoped_lock hold(lock_);
  const auto has_room = [&] { return gaps_by_size_.lower_bound(enough) != gaps_by_size_.end(); };
  if (!has_room() && !grow(enough.first)) recycle_freed();
  if (!has_room()) return 0;
  const auto [room, start] = *gaps_by_size_.lower_bound(enough);
  const uint64_t address = next_multiple(start, alignment);
  remove_gap(start, room);
  add_gap(start, address - start);
  add_gap(address + size, start + room - address - size);
  blocks_[address] = size;
  return address;
}

bool Heap::release(uint64_t address) {
  const std::scoped_lock hold(lock_);
  const auto block = blocks_.extract(address);
  if (!block) return false;
  if (const auto found = watched_.find(address); found != watched_.end()) {
    found->second.is_freed = true;
    freed_.emplace_back(address, block.mapped());
    mark_written(std::bit_cast<void*>(address), block.mapped());
    ++frees_;
  } else {
    add_gap(address, block.mapped());
  }
  return true;
}

uint64_t Heap::allocate_watched(uint64_t size, uint64_t alignment) {
  const uint64_t address = allocate(std::max(size, size + 1), alignment);
  if (address == 0) return 0;
  mark_unwritten(std::bit_cast<void*>(address), size);
  const std::scoped_lock hold(lock_);
  watched_[address] = {{address, address + size}};
  return address;
}

std::optional<Heap::Watched> Heap::watched_at(uint64_t address) {
  const std::scoped_lock hold(lock_);
  auto after = watched_.upper_bound(address);
  if (after == watched_.begin()) return std::nullopt;
  --after;
  if (!after->second.extent.holds(address, 0)) return std::nullopt;
  return after->second;
}

void Heap::recycle_freed() {
  for (const auto& [address, size] : std::exchange(freed_, {})) {
    watched_.erase(address);
    add_gap(address, size);
  }
}

void Heap::release_all() {
  const std::scoped_lock hold(lock_);
  recycle_freed();
  for (const auto& [address, size] : std::exchange(blocks_, {})) {
    if (watched_.erase(address) > 0) mark_written(std::bit_cast<void*>(address), size);
    add_gap(address, size);
  }
}

bool Heap::grow(uint64_t size) {
  const uint64_t more = (std::max(limit(), capacity_) - capacity_) / heap_granule * heap_granule;
  if (more < size) return false;
  // The spare granule keeps a gap from joining one of the next region.
  void* region = mmap(nullptr, more + heap_granule, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (region == MAP_FAILED) return false;
  regions_.emplace_back(region, more);
  capacity_ += more;
  add_gap(reinterpret_cast<uint64_t>(region), more);
  return true;
}

void Heap::add_gap(uint64_t address, uint64_t size) {
  if (size == 0) return;
  uint64_t end = address + size;
  if (const auto after = gaps_.find(end); after != gaps_.end()) {
    end += after->second;
    remove_gap(after->first, after->second);
  }
  if (auto before = gaps_.lower_bound(address); before != gaps_.begin()) {
    --before;
    if (before->first + before->second == address) {
      address = before->first;
      remove_gap(before->first, before->second);
    }
  }
  gaps_[address] = end - address;
  gaps_by_size_.emplace(end - address, address);
}

void Heap::remove_gap(uint64_t address, uint64_t size) {
  gaps_.erase(address);
  gaps_by_size_.erase({size, address});
}

Heap& malloc_heap() {
  static auto* const heap = new Heap(usual_heap_size);  // kernels may run until the process ends
  return *heap;
}

uint64_t units::allocate_for(const Call& call, uint64_t size, uint64_t alignment) {
  if (!call.warp.launch().checking) return malloc_heap().allocate(size, alignment);
  const uint64_t address = malloc_heap().allocate_watched(size, alignment);
  call.warp.note_allocation(address, size);
  return address;
}

uint64_t units::call_malloc(const Call& call) { return allocate_for(call, call[0], 1); }

uint64_t units::call_aligned_malloc(const Call& call) {
  return std::has_single_bit(call[1]) ? allocate_for(call, call[0], call[1]) : 0;
}

uint64_t units::call_free(const Call& call) {
  if (call[0] == 0 || malloc_heap().release(call[0])) return 0;
  call.fault(fmt::format("it frees {:#x}, which no kernel's malloc gave, or which is already free",
                         call[0]),
             Fault::Kind::illegal_address);
}

}  // namespace kp::engine
