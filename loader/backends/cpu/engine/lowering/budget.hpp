#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kp::engine {

/// Thrown with the reason why a routine is GPU-only, such as "it calls f, which is not defined".
struct Obstacle : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Bounds the time and the memory that one kernel's lowering takes, where they can grow faster than
/// its text. A unit is a byte, or a turn of a loop.
class Budget {
 public:
  static constexpr uint64_t step = 256;

  void spend(uint64_t units) {
    spent_ += units;
    if (spent_ > most) throw Obstacle{"it is too large for the CPU device"};
  }

 private:
  static constexpr uint64_t most = step << 21U;

  uint64_t spent_ = 0;
};

}  // namespace kp::engine
