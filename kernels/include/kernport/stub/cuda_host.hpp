// What the generated stub of a host function calls, in the build for the GPU.
#pragma once

#include <kernport/stub/host.hpp>

template <class WireResult, class Function, class... Wire>
inline int32_t kernport_call_host(Function function, const kp_launch* launch, Wire... arguments) {
  return kernport_stub::call_host<WireResult>(*launch, function, arguments...);
}
