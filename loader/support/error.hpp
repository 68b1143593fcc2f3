#pragma once

#include <fmt/core.h>
#include <kernport/kernport.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace kp {

/// A failure that reaches the user as a status and a message.
class Error : public std::runtime_error {
 public:
  Error(kp_status status, const std::string& message) : runtime_error(message), status_(status) {}
  [[nodiscard]] kp_status status() const { return status_; }

 private:
  kp_status status_;
};

template <class... Args>
[[noreturn, gnu::cold]] void fail(kp_status status, fmt::format_string<Args...> format,
                                  Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

/// Fails with "<what>: <the meaning of errno>".
[[noreturn]] inline void fail_errno(kp_status status, const std::string& what, int code = errno) {
  fail(status, "{}: {}", what, std::generic_category().message(code));
}

}  // namespace kp
