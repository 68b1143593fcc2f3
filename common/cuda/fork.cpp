#include "cuda/fork.hpp"

#include <pthread.h>

#include <atomic>

#include "support/error.hpp"

namespace kp {

namespace {

std::atomic<bool> cuda_is_started{false};
[[maybe_unused]] const int cuda_fork_handler =
    pthread_atfork(nullptr, nullptr, [] { is_forked_from_cuda = cuda_is_started; });

}  // namespace

void note_cuda_started() { cuda_is_started = true; }

void refuse_if_forked() {
  if (!is_forked_from_cuda) return;
  fail(KP_DEVICE_ERROR,
       "this process was forked after its parent had used the GPU, which CUDA does not allow. "
       "Fork before the first buffer or launch; loading a library first is fine.");
}

}  // namespace kp
