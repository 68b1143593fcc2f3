#pragma once

#include <atomic>
#include <boost/noncopyable.hpp>
#include <cstdint>

namespace kp {

/// While one exists, a fork by another thread waits. A child has none of the other threads, so it
/// would never see the end of what they were doing: a lock would stay taken, or a list half
/// changed.
///
/// Guards nest. Their holder must not wait for the host program, whose lock the forking thread may
/// hold. A SpinLock holds one, and so does the initialisation of a function's static variable.
class ForkGuard : boost::noncopyable {
 public:
  ForkGuard() { enter(); }
  ~ForkGuard() { leave(); }

  static void enter() noexcept;
  static void leave() noexcept;
};

/// 1, and in a forked child one more than in its parent.
inline std::atomic<uint32_t> process_generation{1};

}  // namespace kp
