#include "api/boundary.hpp"

#include "support/thread_owned.hpp"

namespace kp {
namespace {

const ThreadOwned<std::string> last_text;

}  // namespace

kp_status release_handle(HandleKind kind, uint64_t handle) noexcept {
  const kp_status status = guarded([&] { handles::release(kind, handle); });
  releases::run_due();
  return status;
}

void return_text(const char** out, std::string text) {
  if (!out) fail(KP_ARGUMENT_ERROR, "the place for the text is a null pointer");
  last_text.reset(new std::string(std::move(text)));
  *out = last_text.get()->c_str();
}

}  // namespace kp

const char* kp_last_error() { return kp::last_error(); }

const char* kp_last_check() { return kp::last_check(); }

const char* kp_version() { return KERNPORT_VERSION; }

uint64_t kp_wait_limit(uint32_t milliseconds) {
  return kp::waits::set_next_limit(std::chrono::milliseconds(milliseconds));
}

kp_status kp_wait_resume() {
  bool ended = true;
  const kp_status status = kp::guarded([&] { ended = kp::waits::resume(); });
  return ended ? status : KP_WOULD_BLOCK;
}

kp_status kp_wait_abandon(uint64_t mark) {
  return kp::guarded([&] { kp::waits::abandon(mark); });
}
