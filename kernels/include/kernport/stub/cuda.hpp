// What a generated GPU stub calls. The prefixed names are safe from the user's macros.
#pragma once

#include <cuda_runtime.h>
#include <kernport/kernport_module.h>

#include <kernport/stub/host.hpp>

template <class Function, class... Wire>
inline int32_t kernport_launch_cuda(const kp_launch* launch, Wire... arguments) {
  static_cast<void>(kernport_stub::Check<Function, Wire...>());
  void* addresses[] = {static_cast<void*>(&arguments)..., nullptr};
  return launch->host->launch_cuda(launch, addresses);
}

template <class Function>
inline int32_t kernport_resolve(void** function, Function kernel) {
  const cudaError_t status = cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(function),
                                                 reinterpret_cast<const void*>(kernel));
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}

template <class WireResult, class Function, class... Wire>
inline int32_t kernport_call_host(Function function, const kp_launch* launch, Wire... arguments) {
  return kernport_stub::call_host<WireResult>(*launch, function, arguments...);
}
