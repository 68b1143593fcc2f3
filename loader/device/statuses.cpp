#include "device/statuses.hpp"

#include <new>

#include "support/error.hpp"
#include "support/thread_owned.hpp"

namespace kp {
namespace {

const ThreadOwned<std::string> error_text;
const ThreadOwned<std::string> check_text;

kp_status report(kp_status status, const char* message,
                 const std::string* check = nullptr) noexcept {
  try {
    error_text.reset(new std::string(message));
    check_text.reset(check ? new std::string(*check) : nullptr);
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

const char* last_error() { return error_text.get() ? error_text.get()->c_str() : ""; }

const char* last_check() { return check_text.get() ? check_text.get()->c_str() : ""; }

}  // namespace kp
