#pragma once

#include <cuda.h>
#include <driver_types.h>
#include <kernport/kernport.h>

#include <string_view>

namespace kp {

/// Throws the Error for a failed CUDA call. `doing` completes "... while". A failure that is
/// neither a lack of memory nor a fault of the device gets the status `otherwise`.
[[noreturn]] void fail_cuda(cudaError_t error, std::string_view doing,
                            kp_status otherwise = KP_DEVICE_ERROR);

[[noreturn]] void fail_after_reset(int gpu);

/// Remembers a launch for the message of a later fault. `name` must last for ever.
void note_launch(const char* name);

/// The driver and the runtime number their errors alike.
inline void check_cuda(CUresult error, std::string_view doing) {
  if (error != CUDA_SUCCESS) [[unlikely]]
    fail_cuda(static_cast<cudaError_t>(error), doing);
}

}  // namespace kp
