#pragma once

#include "api/boundary.hpp"
#include "call/overloads.hpp"
#include "call/quick_launch.hpp"
#include "host/uploads.hpp"

/// What direct and bound launches have in common.
namespace kp {

using Arguments = std::span<const kp_value>;

inline kp_launch_options read_options(const void* given) {
  return read_struct<kp_launch_options>(given, "kp_launch_options");
}

/// The reference's kernels on the stream's device. Takes KP_LAUNCH_AS_FOUND out of `options`.
inline Selection select(const KernelReference& reference, Stream& stream,
                        kp_launch_options& options, bool may_block = true) {
  Selection selection = reference.select(&stream.device(), may_block);
  const bool as_found = (options.flags & KP_LAUNCH_AS_FOUND) != 0;
  options.flags &= ~uint64_t{KP_LAUNCH_AS_FOUND};
  if (as_found && selection.choice && !selection.is_as_found) {
    fail(KP_ARGUMENT_ERROR, "a reload has changed the signature of {}. Find the kernel again.",
         reference.name());
  }
  return selection;
}

inline Kernel& choose(const KernelReference& reference, const Selection& selection,
                      Arguments arguments, Stream& stream) {
  return selection.kernels.size() == 1
             ? *selection.kernels[0]
             : choose_overload(reference.name(), selection, arguments, stream);
}

inline void require_kernel(const Kernel& kernel) {
  if (!kernel.signature().host) return;
  fail(KP_ARGUMENT_ERROR, "{} is a host function, so it takes no launch size",
       kernel.signature().text());
}

/// Launches one kernel of a selection. Returns false, having done nothing, if it would have to wait
/// and may not.
template <class SetArguments>
bool launch(KernelReference& reference, const Selection& selection, Kernel& kernel, Stream& stream,
            const kp_launch_options& options, bool may_block, SetArguments set_arguments) {
  require_kernel(kernel);
  if (!may_block && !kernel.ready_on(stream.device())) return false;
  if (Call::must_be_shared(stream)) {
    const auto call = std::make_shared<Call>(selection.share(kernel), stream);
    set_arguments(call->frame());
    call->plan(options);
    Call::submit(call, stream);
    return true;
  }
  Call call(selection.share(kernel), stream);
  set_arguments(call.frame());
  call.plan(options);
  reference.note_launched(selection, stream.device());
  return call.launch(stream, may_block);
}

/// Sets the arguments of a call that is made now. Null if there is no host array among them.
std::shared_ptr<Uploads> set_and_upload(Frame& frame, Arguments values, Stream& stream,
                                        bool may_outlive);
/// For a host function, once the stream has been taken out of `options`.
void require_no_options(const Signature& function, const kp_launch_options& options);

/// The general forms of kp_kernel_launch and kp_kernel_call.
void launch_tagged(kp_kernel handle, kp_launch_options options, Arguments values);
void call_host(kp_kernel handle, kp_launch_options options, Arguments arguments, kp_value& result);

/// Returns what launch does.
bool launch_bound(kp_bound handle, kp_stream named, bool may_block);

}  // namespace kp
