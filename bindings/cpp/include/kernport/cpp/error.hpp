#pragma once

#include <kernport/kernport.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace kernport {

/// The base of Kernport's exceptions.
class Error : public std::runtime_error {
 public:
  Error(kp_status status, const std::string& message) : runtime_error(message), status_(status) {}

  [[nodiscard]] kp_status status() const noexcept { return status_; }
  /// Whether the process must restart before it can use the GPU again.
  [[nodiscard]] bool fatal() const noexcept { return status_ == KP_FATAL_DEVICE_ERROR; }

 private:
  kp_status status_;
};

/// A value does not fit its parameter or its buffer. Nothing was launched or written.
struct ArgumentError : Error {
  using Error::Error;
};
/// The library has nothing of that name.
struct NotFoundError : Error {
  using Error::Error;
};
/// A source file did not build. The message is the compiler's.
struct CompileError : Error {
  using Error::Error;
};
/// A file is missing or cannot be loaded, or the library has been closed.
struct LibraryError : Error {
  using Error::Error;
};
/// A launch is past a limit, or the device cannot run the kernel.
struct LaunchError : Error {
  using Error::Error;
};
/// The device has no room for a buffer.
struct OutOfMemoryError : Error {
  using Error::Error;
};
/// The device failed, or a kernel faulted on it.
struct DeviceError : Error {
  using Error::Error;
};
/// A check has found bugs in a kernel. The message reads like a compiler's.
class CheckError : public DeviceError {
 public:
  CheckError(const std::string& message, const std::string& json)
      : DeviceError(KP_CHECK_ERROR, message), json_(std::make_shared<const std::string>(json)) {}

  /// JSON, as kp_last_check describes: {"checks", "findings", "omitted"}.
  [[nodiscard]] const std::string& findings() const noexcept { return *json_; }

 private:
  std::shared_ptr<const std::string> json_;
};

namespace detail {

[[noreturn]] inline void fail(kp_status status) {
  const char* message = kp_last_error();
  switch (status) {
    case KP_ARGUMENT_ERROR: throw ArgumentError(status, message);
    case KP_NOT_FOUND_ERROR: throw NotFoundError(status, message);
    case KP_COMPILE_ERROR: throw CompileError(status, message);
    case KP_LIBRARY_ERROR: throw LibraryError(status, message);
    case KP_LAUNCH_ERROR: throw LaunchError(status, message);
    case KP_OUT_OF_MEMORY_ERROR: throw OutOfMemoryError(status, message);
    case KP_DEVICE_ERROR:
    case KP_FATAL_DEVICE_ERROR: throw DeviceError(status, message);
    case KP_CHECK_ERROR: throw CheckError(message, kp_last_check());
    default: throw Error(status, message);
  }
}

inline void check(kp_status status) {
  if (status != KP_OK) fail(status);
}

/// Calls a function whose last parameter is its output.
template <class Result, class Function, class... Arguments>
Result get(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

/// Throws the ArgumentError that the loader words for a rule of all bindings.
[[noreturn]] inline void refuse(const char* rule, std::initializer_list<const char*> words) {
  throw ArgumentError(KP_ARGUMENT_ERROR,
                      get<const char*>(kp_refusal_message, rule, words.begin(), words.size()));
}

/// C would silently end a string at a NUL.
inline const char* c_text(const std::string& text) {
  if (text.find('\0') != std::string::npos) refuse("NUL", {"a name or path"});
  return text.c_str();
}

}  // namespace detail
}  // namespace kernport
