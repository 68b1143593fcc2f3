// What the generated stub of a host function calls, on either device. C++11.
#pragma once

#include <kernport/kernport_module.h>
#include <stdio.h>
#include <string.h>

#include <exception>
#include <kernport/stub/check.hpp>

extern "C" int kernport_catch_exit(void (*body)(void*), void* data, int* status);

namespace kernport_stub {

/// Each makes the call, and gives the stub's status.
template <class Result>
struct Outcome {
  template <class Call>
  static cudaError_t of(const kp_launch& launch, const Call& call) {
    const Result result = call();
    memcpy(launch.result, &result, sizeof result);
    return cudaSuccess;
  }
};

template <>
struct Outcome<cudaError_t> {
  template <class Call>
  static cudaError_t of(const kp_launch& /*launch*/, const Call& call) {
    return call();
  }
};

/// It has no other way to tell of a launch that failed.
template <>
struct Outcome<void> {
  template <class Call>
  static cudaError_t of(const kp_launch& /*launch*/, const Call& call) {
    call();
    return cudaGetLastError();
  }
};

template <class Result, class Call>
int32_t call_guarded(const kp_launch& launch, const Call& call) {
  struct State {
    const kp_launch& launch;
    const Call& call;
    cudaError_t status;
  } state{launch, call, cudaSuccess};
  const auto body = [](void* data) {
    State& own = *static_cast<State*>(data);
    try {
      own.status = Outcome<Result>::of(own.launch, own.call);
    } catch (const std::exception& error) {
      own.launch.host->fail(&own.launch, error.what());
    } catch (...) {
      own.launch.host->fail(&own.launch, "it threw a C++ exception");
    }
  };
  int exit_status = 0;
  const bool exited = kernport_catch_exit(body, &state, &exit_status) != 0;
  const cudaError_t pending = cudaGetLastError();  // must not be left for the next call
  if (exited) {
    char message[256];
    snprintf(message, sizeof message, "it called exit(%d)%s%s", exit_status,
             pending == cudaSuccess ? "" : " after the CUDA error: ",
             pending == cudaSuccess ? "" : cudaGetErrorString(pending));
    launch.host->fail(&launch, message);
  }
  return state.status;
}

template <class WireResult, class Result, class... Declared, class... Wire>
int32_t call_host(const kp_launch& launch, Result (*function)(Declared...), Wire... arguments) {
  static_cast<void>(Check<void (*)(Declared...), Wire...>());
  static_assert(
      std::is_same<Result, cudaError_t>::value || Describes<WireResult, Plain<Result>>::value,
      "its debug information does not match its result");
  return call_guarded<Plain<Result>>(launch,
                                     [&] { return function(from_wire<Declared>(arguments)...); });
}

}  // namespace kernport_stub

/// Chooses the overload with these parameters, whatever it returns.
template <class Function>
struct kernport_overload;
template <class... Parameters>
struct kernport_overload<void(Parameters...)> {
  template <class Result>
  static auto kernport_of(Result (*function)(Parameters...)) -> decltype(function);
};
