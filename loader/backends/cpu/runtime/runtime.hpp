#pragma once

#include <kernport/kernport_module.h>

#include <boost/noncopyable.hpp>
#include <string_view>

#include "backends/cpu/engine/program.hpp"
#include "device/check_scope.hpp"

/// The stand-in CUDA runtime, which nvcc's host code calls on the CPU device. Work is done
/// before its call returns, but see backlog.hpp. Any thread may use it.
namespace kp::runtime {

/// The function that stands in for this symbol of the CUDA runtime, or null.
void* find_function(std::string_view name);

/// The kernel behind what cudaGetFuncBySymbol gave, or behind a kernel's host address. It lasts
/// until its code is unregistered. Fails with a LibraryError if there is no PTX for it.
const engine::Kernel* kernel_of(const void* function);

/// Objects that were compiled with -rdc need no device link: all that register from one shared
/// object become one program. Nothing unregisters those, so call this, with any address in that
/// object, before it is closed.
void unregister_library(const void* address) noexcept;

/// Makes the address of one of the loader's streams a valid cudaStream_t.
void accept_stream(void* stream);

/// Says that this thread is in the host function of `launch`, whose stream becomes a valid
/// cudaStream_t. A kernel's fault then goes to record_stub_failure(), and is forgotten at the end.
/// Outside one, a fault is written to stderr and lasts until cudaDeviceReset.
class HostCall : boost::noncopyable {
 public:
  /// `reaches_host_memory` is as in engine::Launch, for all that the function launches or copies.
  HostCall(const kp_launch& launch, bool reaches_host_memory, const CheckedCall* checked = nullptr);
  ~HostCall();

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace kp::runtime
