#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace kp {

inline constexpr size_t huge_page = size_t{2} << 20U;

/// The first start of a huge page from there on.
inline std::byte* next_huge_page(std::byte* place) {
  return place + (-reinterpret_cast<uintptr_t>(place) % huge_page);
}

/// Most of the time of a first pass over new memory goes to page faults. Small blocks stay as they
/// are.
inline void prefer_huge_pages(std::byte* begin, size_t size) {
  if (size < 16 * huge_page) return;
  std::byte* first = next_huge_page(begin);
  madvise(first, static_cast<size_t>(begin + size - first) / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace kp
