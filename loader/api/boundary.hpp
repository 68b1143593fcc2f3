#pragma once

#include <span>
#include <string>

#include "support/error.hpp"
#include "types/decoder.hpp"

namespace kp {

/// Stores the message of the exception in flight for kp_last_error, and gives its status.
kp_status report_exception() noexcept;

/// Runs the body of a C function. No exception gets past it.
template <class Body>
kp_status guarded(Body body) noexcept {
  try {
    body();
    return KP_OK;
  } catch (...) {
    return report_exception();
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (!pointer) fail(KP_ARGUMENT_ERROR, "`{}` is a null pointer", name);
  return pointer;
}

template <class T>
std::span<T> required(T* items, uint64_t count, const char* name) {
  return {count > 0 ? required(items, name) : items, count};
}

/// Keeps the values that point into `bytes` for the caller, as kernport.h promises.
Decoder& keep_decoder(std::vector<std::byte> bytes);

/// Hands text to the caller, as kernport.h promises.
void return_text(const char** out, std::string text);

}  // namespace kp
