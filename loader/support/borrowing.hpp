#pragma once

#include <memory>

namespace kp {

struct Borrower;

/// While one exists, no object that its thread has found through a handle or a SharedCell is
/// destroyed. A launch then counts no references, each of which would cost two atomic operations.
class Borrowing {
 public:
  Borrowing();
  Borrowing(const Borrowing&) = delete;
  Borrowing& operator=(const Borrowing&) = delete;
  ~Borrowing();

  /// Comes after an object has been made unfindable. Each thread that is borrowing at that moment
  /// takes a reference until it has finished.
  static void retire(const std::shared_ptr<const void>& object);
  /// Waits until those threads have let go.
  static void settle();

 private:
  Borrower* own_;  ///< null inside another
};

/// A pointer that counts no reference.
template <class T>
std::shared_ptr<T> uncounted(T* object) {
  return {std::shared_ptr<void>(), object};
}

}  // namespace kp
