#include "device/thread_state.hpp"

namespace kp {

[[gnu::hot]] ThreadState& own_thread() noexcept {
  thread_local ThreadState state;
  return state;
}

}  // namespace kp
