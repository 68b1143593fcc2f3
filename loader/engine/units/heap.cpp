#include "engine/units/heap.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include "engine/units/instructions.hpp"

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
  if (gaps_by_size_.lower_bound(enough) == gaps_by_size_.end() && !grow(enough.first)) return 0;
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
  if (block) add_gap(address, block.mapped());
  return !block.empty();
}

void Heap::release_all() {
  const std::scoped_lock hold(lock_);
  for (const auto& [address, size] : std::exchange(blocks_, {})) add_gap(address, size);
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

uint64_t units::call_malloc(const Call& call) { return malloc_heap().allocate(call[0]); }

uint64_t units::call_aligned_malloc(const Call& call) {
  return std::has_single_bit(call[1]) ? malloc_heap().allocate(call[0], call[1]) : 0;
}

uint64_t units::call_free(const Call& call) {
  if (call[0] == 0 || malloc_heap().release(call[0])) return 0;
  call.fault(fmt::format("it frees {:#x}, which no kernel's malloc gave, or which is already free",
                         call[0]),
             Fault::Kind::illegal_address);
}

}  // namespace kp::engine
