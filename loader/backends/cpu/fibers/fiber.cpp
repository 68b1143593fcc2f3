#include "backends/cpu/fibers/fiber.hpp"

#include <sys/mman.h>

namespace kp {
namespace {

// A GPU thread has at most 512 KiB of local memory. Only the pages that are touched are ever
// resident. The odd tail spreads the stacks' tops over the sets of the cache and the TLB.
constexpr size_t stack_size = size_t{580} * 1024 + 320;
// Linux limits the number of mappings, so stacks come in groups, above one guard.
constexpr size_t stacks_per_mapping = 32;
constexpr size_t guard_size = size_t{64} * 1024;
constexpr size_t mapping_size = guard_size + stacks_per_mapping * stack_size;

}  // namespace

Fibers::~Fibers() {
  abandon_all();
  for (std::byte* mapping : mappings_) munmap(mapping, mapping_size);
}

void Fibers::abandon_all() {
  for (const Fiber& fiber : all_) forget_frames(fiber);
  idle_.clear();
  all_.clear();
}

Fiber* Fibers::create() noexcept try {
  const size_t index = all_.size();
  if (index / stacks_per_mapping == mappings_.size()) {
    void* mapping = mmap(nullptr, mapping_size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    madvise(mapping, mapping_size, MADV_NOHUGEPAGE);
    mprotect(mapping, guard_size, PROT_NONE);
    mappings_.push_back(static_cast<std::byte*>(mapping));
  }
  std::byte* top = mappings_[index / stacks_per_mapping] + guard_size +
                   (index % stacks_per_mapping + 1) * stack_size;
  if (idle_.capacity() <= index) idle_.reserve(2 * index + 1);  // so that mark_idle cannot fail
  return &all_.emplace_back(Fiber{boost::context::detail::make_fcontext(top, stack_size, main_),
                                  top - stack_size, stack_size});
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace kp
