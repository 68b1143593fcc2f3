#pragma once

#include <algorithm>
#include <vector>

namespace kp {

template <class List, class Item>
void add_once(List& list, const Item& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

/// Adds to a list of weak pointers, which sheds its expired ones before it grows.
template <class List, class Item>
void add_weak(List& list, const Item& item) {
  if (list.size() == list.capacity()) {
    std::erase_if(list, [](const auto& each) { return each.expired(); });
    list.reserve(2 * list.size());
  }
  list.push_back(item);
}

}  // namespace kp
