#include "api/boundary.hpp"

#include <pthread.h>

#include <new>

namespace kp {
namespace {

// A host's static destructors may call in after the thread's own destructors have run, so the
// strings are freed by a pthread key's destructor, which exit() does not call.
class ThreadText {
 public:
  ThreadText() noexcept {
    pthread_key_create(&key_, [](void* text) { delete static_cast<std::string*>(text); });
  }

  [[nodiscard]] const char* get() const noexcept {
    const auto* text = static_cast<const std::string*>(pthread_getspecific(key_));
    return text ? text->c_str() : "";
  }

  void set(std::string text) const {
    const auto* old = static_cast<const std::string*>(pthread_getspecific(key_));
    pthread_setspecific(key_, new std::string(std::move(text)));
    delete old;
  }

 private:
  pthread_key_t key_{};
};

const ThreadText last_error;
const ThreadText last_text;

kp_status report(kp_status status, const char* message) noexcept {
  try {
    last_error.set(message);
    return status;
  } catch (const std::bad_alloc&) {
    return KP_OUT_OF_MEMORY_ERROR;
  }
}

}  // namespace

kp_status report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report(KP_OUT_OF_MEMORY_ERROR, "out of host memory");
  } catch (const std::exception& error) {
    return report(KP_SYSTEM_ERROR, error.what());
  } catch (...) {
    return report(KP_SYSTEM_ERROR, "an unknown C++ exception");
  }
}

void return_text(const char** out, std::string text) {
  if (!out) fail(KP_ARGUMENT_ERROR, "the place for the text is a null pointer");
  last_text.set(std::move(text));
  *out = last_text.get();
}

}  // namespace kp

const char* kp_last_error() { return kp::last_error.get(); }

const char* kp_version() { return KERNPORT_VERSION; }
