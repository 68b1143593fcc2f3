#pragma once

#include "launch/exchange.hpp"
#include "launch/frame.hpp"
#include "launch/kernel_choice.hpp"
#include "values/uploads.hpp"

/// The way of a launch. The three kinds differ only in how their frames are filled.
namespace kp {

void launch_tagged(KernelHandle& handle, Stream& stream, kp_launch_options& options,
                   Arguments arguments);

/// These are the whole of kp_kernel_launch, kp_kernel_try_launch, kp_kernel_launch_tensors and
/// kp_bound_launch. The driver's calls are deeper than the processor remembers, so each return
/// after them is mispredicted, and all that can be is inlined here.
kp_status launch_tagged(kp_kernel kernel, const kp_launch_options* options,
                        const kp_value* arguments, uint64_t count) noexcept;
kp_status try_launch_tagged(kp_kernel kernel, const kp_launch_options* options,
                            const kp_value* arguments, uint64_t count) noexcept;
kp_status launch_tensors(kp_kernel kernel, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, void* native) noexcept;
kp_status launch_bound(kp_bound bound, kp_stream named) noexcept;
/// The same, for a call that must not block.
kp_status try_launch_bound(kp_bound bound, kp_stream named) noexcept;

/// `slots` are as they follow a kp_packet. `arrays` may be null. Returns false, having done
/// nothing, where the call would have to block, and may not.
bool launch_packed(kp_kernel kernel, kp_stream named, kp_launch_options& options,
                   std::span<const std::byte> slots, Exchange* arrays);

/// Calls a host function. `options` has no stream.
void call_host(KernelHandle& handle, const std::shared_ptr<Stream>& stream,
               kp_launch_options options, Arguments given, kp_value& result);

}  // namespace kp
