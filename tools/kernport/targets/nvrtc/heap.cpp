#include "targets/nvrtc/heap.hpp"

#include <malloc.h>
#include <pthread.h>

#include <memory>

#include "support/huge_pages.hpp"
#include "support/nap.hpp"

// Linux has it from 5.14, and older headers lack it. An older kernel refuses it, to no harm.
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

namespace kp {
namespace {

/// Has the kernel clear the pages that any compile uses, while NVRTC is being relocated. Each call
/// holds up a change of the mappings, so dlopen gets the time to make its own first.
void* fault_in_pages(void* first) {
  constexpr size_t used = 14 << 20;
  nap(std::chrono::microseconds(500));
  for (size_t at = 0; at < used; at += huge_page)
    madvise(static_cast<std::byte*>(first) + at, huge_page, MADV_POPULATE_WRITE);
  return nullptr;
}

}  // namespace

void prepare_heap() {
  constexpr int size = 40 << 20;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 2 * size);
  const auto block = std::make_unique_for_overwrite<std::byte[]>(size);
  prefer_huge_pages(block.get(), size);
  pthread_t helper{};  // where none can start, the compile takes the faults itself
  if (pthread_create(&helper, nullptr, fault_in_pages, next_huge_page(block.get())) == 0)
    pthread_detach(helper);
}

}  // namespace kp
