#include "device/stub_failure.hpp"

#include <atomic>
#include <memory>
#include <utility>

#include "cuda/errors.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

thread_local Error* recorded = nullptr;
/// Of all threads, since that is quicker to read.
std::atomic<int> recorded_count{0};

}  // namespace

kp_host common_host() {
  kp_host host{};
  host.struct_size = sizeof host;
  host.fail = [](const kp_launch* launch, const char* message) {
    record_stub_failure(KP_LAUNCH_ERROR, fmt::format("{} failed: {}", launch->name, message));
  };
  return host;
}

void record_stub_failure(kp_status status, const std::string& message) {
  if (recorded) return;
  recorded = new Error(status, message);
  ++recorded_count;
}

[[gnu::hot]] void check_stub(const kp_launch& launch, int32_t status) {
  if (recorded_count.load(std::memory_order_relaxed) > 0 && recorded) {
    --recorded_count;
    const std::unique_ptr<Error> failure(std::exchange(recorded, nullptr));
    throw Error(*failure);
  }
  if (status != 0) {
    fail_cuda(static_cast<cudaError_t>(status), fmt::format("running {}", launch.name),
              KP_LAUNCH_ERROR);
  }
}

}  // namespace kp
