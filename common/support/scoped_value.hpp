#pragma once

#include <boost/noncopyable.hpp>
#include <utility>

namespace kp {

/// Gives a variable a value for as long as this exists.
template <class T>
class ScopedValue : boost::noncopyable {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  ~ScopedValue() { variable_ = old_; }

 private:
  T& variable_;
  T old_;
};

}  // namespace kp
