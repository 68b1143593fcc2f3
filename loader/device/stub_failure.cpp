#include "device/stub_failure.hpp"

#include <atomic>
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
  if (recorded) return;
  recorded = new Error(status, message);
  ++stub_failures;
}

void report_stub(const kp_launch& launch, int32_t status) {
  if (recorded) {
    --stub_failures;
    const std::unique_ptr<Error> failure(std::exchange(recorded, nullptr));
    throw Error(*failure);
  }
  if (status != 0) {
    fail_cuda(static_cast<cudaError_t>(status), fmt::format("running {}", launch.name),
              KP_LAUNCH_ERROR);
  }
}

}  // namespace kp
