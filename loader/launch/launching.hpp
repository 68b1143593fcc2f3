#pragma once

#include "launch/exchange.hpp"
#include "launch/frame.hpp"
#include "launch/kernel_choice.hpp"
#include "values/uploads.hpp"

/// The way of a launch. The three kinds differ only in how their frames are filled.
namespace kp {

void launch_tagged(KernelHandle& handle, Stream& stream, kp_launch_options& options,
                   Arguments arguments);
/// As kp_kernel_launch_tensors.
void launch_tensors(kp_kernel kernel, kp_launch_options& options, Arguments arguments,
                    void* native);

/// These return false, having done nothing, where they would run on the CPU and the call may not
/// block. That is the usual case of WouldBlock, and too common for an exception.
bool launch_tagged(kp_kernel kernel, kp_launch_options& options, Arguments arguments);
/// `slots` are as they follow a kp_packet. `arrays` may be null.
bool launch_packed(kp_kernel kernel, kp_stream named, kp_launch_options& options,
                   std::span<const std::byte> slots, Exchange* arrays);
bool launch_bound(kp_bound handle, kp_stream named);

/// Calls a host function. `options` has no stream.
void call_host(KernelHandle& handle, const std::shared_ptr<Stream>& stream,
               kp_launch_options options, Arguments given, kp_value& result);

}  // namespace kp
