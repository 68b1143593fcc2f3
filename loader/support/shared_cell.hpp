#pragma once

#include "support/borrowing.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// A shared_ptr that threads may read while another replaces it.
template <class T>
class SharedCell {
 public:
  explicit SharedCell(std::shared_ptr<T> value) : value_(std::move(value)), raw_(value_.get()) {}

  std::shared_ptr<T> get() const {
    const std::scoped_lock guard(lock_);
    return value_;
  }

  /// Only inside a Borrowing.
  T* borrow() const { return raw_; }

  void replace(std::shared_ptr<T> value) {
    {
      const std::scoped_lock guard(lock_);
      value_.swap(value);
      raw_ = value_.get();
    }
    Borrowing::retire(value);
  }

 private:
  mutable SpinLock lock_;
  std::shared_ptr<T> value_;
  std::atomic<T*> raw_;
};

}  // namespace kp
