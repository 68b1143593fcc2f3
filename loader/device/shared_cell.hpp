#pragma once

#include "device/borrowing.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// A shared_ptr that threads may read while another replaces it.
template <class T>
class SharedCell {
 public:
  explicit SharedCell(std::shared_ptr<T> value) : value_(std::move(value)) {}

  std::shared_ptr<T> get() const {
    const std::scoped_lock guard(lock_);
    return value_;
  }

  void replace(std::shared_ptr<T> value) {
    {
      const ForkGuard whole;
      const std::scoped_lock guard(lock_);
      value_.swap(value);
    }
    Borrowing::retire(value);
  }

 private:
  mutable UnguardedLock lock_;
  std::shared_ptr<T> value_;
};

}  // namespace kp
