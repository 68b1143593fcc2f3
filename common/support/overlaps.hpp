#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace kp {

/// The bytes from `begin` to before `end`.
struct AddressRange {
  AddressRange(const void* first, size_t size)
      : begin(reinterpret_cast<uintptr_t>(first)), end(begin + size) {}

  [[nodiscard]] bool overlaps(AddressRange other) const {
    return begin < other.end && other.begin < end;
  }

  uintptr_t begin;
  uintptr_t end;
};

/// Gives `visit` each group of items whose ranges overlap, and the range of them all. The items are
/// in the order of their first addresses. With `joins`, an item that only touches a group may be
/// part of it.
template <class Item, class RangeOf, class Visit>
void each_overlapping(std::span<Item> sorted, RangeOf range_of, Visit visit,
                      bool (*joins)(const Item& first, const Item& next) = nullptr) {
  for (auto first = sorted.begin(), last = first; first != sorted.end(); first = last) {
    AddressRange whole = range_of(*first);
    for (++last; last != sorted.end(); ++last) {
      const AddressRange next = range_of(*last);
      if (next.begin >= whole.end + (joins && joins(*first, *last) ? 1 : 0)) break;
      whole.end = std::max(whole.end, next.end);
    }
    visit(std::span<Item>(first, last), whole);
  }
}

}  // namespace kp
