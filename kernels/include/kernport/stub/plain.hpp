// What the generated stub of a host function calls. Its source need not be CUDA.
#pragma once

#include <kernport/stub/host.hpp>
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <kernport/stub/default_stream.hpp>
#endif

extern "C" int kernport_take_error() __asm__("cudaGetLastError");
extern "C" const char* kernport_error_text(int status) __asm__("cudaGetErrorString");

namespace kernport_stub {

struct LinkedRuntime {
  static int take_error() { return kernport_take_error(); }
  static const char* error_text(int status) { return kernport_error_text(status); }
};

}  // namespace kernport_stub

template <class WireResult, class Function, class... Wire>
static int32_t kernport_call_host(Function function, const kp_launch* launch, Wire... arguments) {
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && !defined(KERNPORT_CPU_STUBS)
  const kernport_stub::DefaultStreamOrder order(*launch);
#endif
  return kernport_stub::call_host<kernport_stub::LinkedRuntime, WireResult>(*launch, function,
                                                                            arguments...);
}
