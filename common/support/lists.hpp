#pragma once

#include <algorithm>

namespace kp {

template <class List, class Item>
void add_once(List& list, const Item& item) {
  if (std::ranges::count(list, item) == 0) list.push_back(item);
}

}  // namespace kp
