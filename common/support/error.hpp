#pragma once

#include <fmt/format.h>
#include <kernport/kernport.h>

#include <cerrno>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace kp {

/// A failure that reaches the user as a status and a message.
class Error : public std::runtime_error {
 public:
  Error(kp_status status, const std::string& message) : runtime_error(message), status_(status) {}
  Error(kp_status status, const std::string& message, const std::string& details)
      : runtime_error(message),
        status_(status),
        details_(std::make_shared<const std::string>(details)) {}

  [[nodiscard]] kp_status status() const { return status_; }
  /// Of a KP_CHECK_ERROR, the JSON for kp_last_check; else null.
  [[nodiscard]] const std::shared_ptr<const std::string>& details() const { return details_; }

 private:
  kp_status status_;
  std::shared_ptr<const std::string> details_;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(kp_status status,
                                                 fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

/// Fails with "<what>: <the meaning of errno>".
[[noreturn]] inline void fail_errno(kp_status status, const std::string& what, int code = errno) {
  fail(status, "{}: {}", what, std::generic_category().message(code));
}

}  // namespace kp
