#include "launch/launching.hpp"

#include "device/current.hpp"
#include "device/waits.hpp"
#include "launch/bound.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

bool would_block(const Stream& stream) {
  return !stream.device().is_asynchronous() && waits::are_forbidden();
}

/// The launcher of the kernel that `choose` takes from the revision in service.
template <class Choose>
[[gnu::noinline]] const Launcher& look_up_launcher(Borrowing& borrowing, KernelHandle& handle,
                                                   Device& device, Choose choose) {
  const auto revision = handle.library().current();
  Kernel& kernel = choose(*revision);
  require_kernel(kernel.signature());
  const Launcher& launcher = kernel.launcher(device);
  handle.remember(*revision, launcher);
  borrowing.note(&kernel.build());
  return launcher;
}

template <class Choose>
[[gnu::always_inline]] inline const Launcher& find_launcher(Borrowing& borrowing,
                                                            KernelHandle& handle, Device& device,
                                                            Choose choose) {
  const Launcher* known = handle.remembered(device, borrowing);
  return known ? *known : look_up_launcher(borrowing, handle, device, choose);
}

/// Has `fill` set a frame on the stack, checks the sizes, and submits the call.
template <class Choose, class Fill>
[[gnu::always_inline]] inline bool launch(Borrowing& borrowing, KernelHandle& handle,
                                          Stream& stream, kp_launch_options& options, Choose choose,
                                          Fill fill) {
  if (would_block(stream)) return false;
  const Launcher& launcher = find_launcher(borrowing, handle, stream.device(), choose);
  options.flags &= ~uint64_t{KP_LAUNCH_AS_FOUND};
  Frame frame(launcher.signature(), stream, &borrowing);
  fill(frame);
  Call call(launcher, frame);
  call.plan(options);
  call.submit(stream);
  return true;
}

}  // namespace

[[gnu::hot]] bool launch_tagged(Borrowing& borrowing, KernelHandle& handle, Stream& stream,
                                kp_launch_options& options, Arguments arguments) {
  std::shared_ptr<Uploads> uploads;
  const auto choose = [&](Revision& revision) -> Kernel& {
    return choose_kernel(handle, revision, options, arguments, stream);
  };
  const auto fill = [&](Frame& frame) {
    frame.set_tagged(arguments, &stream);
    if (!frame.encoder().host_arguments().empty())
      uploads = std::make_shared<Uploads>(frame.encoder(), stream, waits::are_limited());
  };
  try {
    if (!launch(borrowing, handle, stream, options, choose, fill)) return false;
  } catch (const waits::Pending&) {
    if (uploads) uploads->finish_when_resumed();
    throw;
  }
  if (uploads) uploads->finish();
  return true;
}

[[gnu::hot]] bool launch_packed(Borrowing& borrowing, KernelHandle& handle, Stream& stream,
                                kp_launch_options& options, std::span<const std::byte> slots,
                                Exchange* arrays) {
  const auto choose = [&](Revision& revision) -> Kernel& {
    options.flags |= KP_LAUNCH_AS_FOUND;
    const Kernels kernels = kernels_for_call(handle, revision, stream.device(), options);
    if (kernels.size() > 1)
      fail(KP_ARGUMENT_ERROR, "{} is overloaded, so it takes tagged values", handle.name());
    return *kernels[0];
  };
  const auto fill = [&](Frame& frame) {
    frame.set_packed(slots.data(), slots.size() / sizeof(uint64_t), arrays);
    if (!arrays) return;
    if (!has_size(options)) throw waits::WouldBlock();  // the arrays' lengths would imply it
    arrays->unlock();
  };
  return launch(borrowing, handle, stream, options, choose, fill);
}

[[gnu::hot]] bool launch_bound(kp_bound handle, kp_stream named) {
  Borrowing borrowing;
  auto& bound = borrowing.get<Bound>(handle);
  Device& device = bound.device();
  Stream& stream =
      named == 0 && bound.stream ? *bound.stream : borrow_stream(borrowing, named, &device);
  if (would_block(stream)) return false;
  const Launcher& launcher =
      find_launcher(borrowing, bound.kernel(), device, [&](Revision& revision) -> Kernel& {
        Kernel& kernel = *bound.kernel().kernels(revision, &device)[0];
        bound.require_fit(kernel);
        return kernel;
      });
  bound.require_current_variables();
  Call(launcher, bound.frame(), bound.geometry()).submit(stream);
  return true;
}

void call_host(const KernelHandle& handle, const std::shared_ptr<Stream>& stream,
               kp_launch_options options, Arguments arguments, kp_value& result) {
  const auto revision = handle.library().current();
  Kernel& function = choose_kernel(handle, *revision, options, arguments, *stream);
  const Signature& signature = function.signature();
  if (!signature.host)
    fail(KP_ARGUMENT_ERROR, "{} is a kernel, so it is launched", signature.text());
  require_no_options(signature, options);
  const auto call = std::make_shared<Call>(function, *stream);
  call->frame().set_tagged(arguments, stream.get());
  Encoder& encoder = call->frame().encoder();
  const auto uploads = encoder.host_arguments().empty()
                           ? nullptr
                           : std::make_shared<Uploads>(encoder, *stream, false);
  if (Recording* graph = stream->recording()) {
    Call::record_host(call, *graph);
    result = {};
    return;
  }
  const Type* type = signature.result.type;
  const auto bytes = std::make_shared<std::vector<std::byte>>(signature.result.size());
  const auto run = [call, stream, bytes] { call->call_host(*stream, bytes->data()); };
  stream->run_host_code(run, [type, bytes, uploads, &result] {
    result = type ? keep_decoder(std::move(*bytes)).value(*type, true) : kp_value{};
    if (uploads) uploads->finish();
  });
}

}  // namespace kp
