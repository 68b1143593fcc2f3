#include "api/boundary.hpp"

#include <new>

#include "support/thread_owned.hpp"

namespace kp {
namespace {

const ThreadOwned<std::string> last_error;
const ThreadOwned<std::string> last_check;
const ThreadOwned<std::string> last_text;

kp_status report(kp_status status, const char* message,
                 const std::string* check = nullptr) noexcept {
  try {
    last_error.reset(new std::string(message));
    last_check.reset(check ? new std::string(*check) : nullptr);
    return status;
  } catch (const std::bad_alloc&) {
    return KP_OUT_OF_MEMORY_ERROR;
  }
}

}  // namespace

kp_status report_exception() noexcept {
  try {
    throw;
  } catch (const waits::Pending&) {
    return KP_PENDING;
  } catch (const waits::WouldBlock&) {
    return KP_WOULD_BLOCK;
  } catch (const Error& error) {
    return report(error.status(), error.what(), error.details().get());
  } catch (const std::bad_alloc&) {
    return report(KP_OUT_OF_MEMORY_ERROR, "out of host memory");
  } catch (const std::exception& error) {
    return report(KP_SYSTEM_ERROR, error.what());
  } catch (...) {
    return report(KP_SYSTEM_ERROR, "an unknown C++ exception");
  }
}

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

const char* kp_last_error() { return kp::last_error.get() ? kp::last_error.get()->c_str() : ""; }

const char* kp_last_check() { return kp::last_check.get() ? kp::last_check.get()->c_str() : ""; }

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
