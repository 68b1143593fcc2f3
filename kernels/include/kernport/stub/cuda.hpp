// What a generated stub calls, on either device. The prefixed names are safe from the user's
// macros.
#pragma once

#include <cuda_runtime.h>
#include <kernport/kernport_module.h>

#include <kernport/stub/check.hpp>

namespace kernport_stub {

template <class Wire>
void* address_of(Wire& value) {
  return static_cast<void*>(&value);
}
template <size_t Size>
void* address_of(const kernport_value<Size>*& value) {
  return const_cast<kernport_value<Size>*>(value);
}

}  // namespace kernport_stub

template <size_t Size, class Variable>
inline int32_t kernport_locate(const kp_launch* launch, Variable& variable) {
  static_assert(sizeof variable == Size, "its debug information does not match its type");
  const cudaError_t status = cudaGetSymbolAddress(static_cast<void**>(launch->result), variable);
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}

template <class Function, class... Wire>
inline int32_t kernport_launch_cuda(const kp_launch* launch, Wire... arguments) {
  static_cast<void>(kernport_stub::Check<Function, Wire...>());
  void* addresses[] = {kernport_stub::address_of(arguments)..., nullptr};
  return launch->host->launch_cuda(launch, addresses);
}

template <class Function>
inline int32_t kernport_resolve(void** function, Function kernel) {
  const cudaError_t status = cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(function),
                                                 reinterpret_cast<const void*>(kernel));
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}
