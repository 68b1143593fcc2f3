#pragma once

#include "support/spin_lock.hpp"

namespace kp {

/// The one T of the process. It is never destroyed, since kernels, finalisers and a program's
/// destructors use the loader until the process ends.
template <class T>
T& lasting() {
  static T* const value = new T();
  return *value;
}

/// Leads to another such T, and holds its lock for as long as this exists.
template <class T>
class Exclusive {
 public:
  T& operator*() const { return state_.first; }
  T* operator->() const { return &state_.first; }

 private:
  std::pair<T, SpinLock>& state_ = lasting<std::pair<T, SpinLock>>();
  std::scoped_lock<SpinLock> guard_{state_.second};
};

}  // namespace kp
