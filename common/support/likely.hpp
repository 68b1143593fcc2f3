#pragma once

#include <memory>

namespace kp {

/// For the way of a launch, which the driver pushes out of the processor's caches each time, so
/// that every jump and line of code counts. Unlike [[likely]], this reaches each part of a
/// condition.
[[gnu::always_inline]] inline bool usually(bool condition) {
  return __builtin_expect(condition, 1);
}
[[gnu::always_inline]] inline bool rarely(bool condition) { return __builtin_expect(condition, 0); }

template <class T>
struct DeleteOutOfLine {
  [[gnu::noinline]] void operator()(T* object) const { delete object; }
};
/// A unique_ptr that is usually null.
template <class T>
using RarelyOwned = std::unique_ptr<T, DeleteOutOfLine<T>>;

}  // namespace kp
