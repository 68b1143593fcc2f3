#include "device/stub_failure.hpp"

#include <memory>
#include <utility>

#include "cuda/errors.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

thread_local Error* recorded = nullptr;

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
  if (!recorded) recorded = new Error(status, message);
}

[[gnu::hot]] void check_stub(const kp_launch& launch, int32_t status) {
  if (recorded) {
    const std::unique_ptr<Error> failure(std::exchange(recorded, nullptr));
    throw Error(*failure);
  }
  if (status != 0) {
    fail_cuda(static_cast<cudaError_t>(status), fmt::format("running {}", launch.name),
              KP_LAUNCH_ERROR);
  }
}

}  // namespace kp
