#include "launch/launching.hpp"

#include "device/current.hpp"
#include "device/statuses.hpp"
#include "launch/adaptation.hpp"
#include "launch/bound.hpp"
#include "launch/tensor_streams.hpp"
#include "support/error.hpp"
#include "support/required.hpp"
#include "support/versioned_struct.hpp"

namespace kp {
namespace {

/// The usual case of WouldBlock, which is too common for an exception.
bool would_block(const Stream& stream) {
  return rarely(!stream.device().is_asynchronous()) && waits::are_forbidden();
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

[[gnu::noinline]] const Launcher& choose_launcher(Borrowing& borrowing, KernelHandle& handle,
                                                  Stream& stream, kp_launch_options& options,
                                                  Arguments arguments) {
  Device& device = stream.device();
  if (Overloads* known = handle.remembered_overloads(borrowing)) {
    Kernel& kernel =
        choose_overload(handle.name(), known->on(device), arguments, stream, &borrowing);
    require_kernel(kernel.signature());
    return kernel.launcher(device);
  }
  return look_up_launcher(borrowing, handle, device, [&](Revision& revision) -> Kernel& {
    return choose_kernel(handle, revision, options, arguments, stream, &borrowing);
  });
}

/// Checks the sizes for a frame that has been set, and submits the call.
void submit(const Launcher& launcher, Frame& frame, kp_launch_options& options, Stream& stream,
            Stream* owners) {
  options.flags &= ~uint64_t{KP_LAUNCH_AS_FOUND};
  Call(launcher, frame, options, owners).submit(stream);
}

[[gnu::noinline]] void submit_with_uploads(const Launcher& launcher, Frame& frame,
                                           kp_launch_options& options, Stream& stream,
                                           Stream* owners) {
  const auto uploads = std::make_shared<Uploads>(frame.encoder(), stream, waits::are_limited());
  try {
    submit(launcher, frame, options, stream, owners);
  } catch (const waits::Pending&) {
    uploads->finish_when_resumed();
    throw;
  }
  uploads->finish();
}

/// `owners` is as StubCall's.
void launch_values(Borrowing& borrowing, KernelHandle& named, Stream& stream,
                   kp_launch_options& options, Arguments given, Stream* owners) {
  const AdaptedCall call(named, options, given, stream, &borrowing);
  KernelHandle& handle = *call.handle;
  const Arguments arguments = call.arguments;
  const Launcher* known = handle.remembered(stream.device(), borrowing);
  const Launcher& launcher =
      usually(known) ? *known : choose_launcher(borrowing, handle, stream, options, arguments);
  Frame frame(launcher.signature(), stream, &borrowing);
  frame.set_tagged(arguments, &stream);
  if (!frame.encoder().host_arguments().empty())
    return submit_with_uploads(launcher, frame, options, stream, owners);
  submit(launcher, frame, options, stream, owners);
}

/// This and start_bound return false where would_block says so.
bool start_tagged(kp_kernel kernel, const kp_launch_options* options, const kp_value* arguments,
                  uint64_t count) {
  kp_launch_options own = read_options(options);
  const Arguments values = required(arguments, count, "arguments");
  Borrowing borrowing;
  auto& handle = borrowing.get<KernelHandle>(kernel);
  Stream& stream = borrow_stream(borrowing, own.stream);
  if (would_block(stream)) return false;
  launch_values(borrowing, handle, stream, own, values, nullptr);
  return true;
}

bool start_bound(kp_bound handle, kp_stream named) {
  Borrowing borrowing;
  auto& bound = borrowing.get<Bound>(handle);
  Device& device = bound.device();
  Stream& stream =
      named == 0 && bound.stream ? *bound.stream : borrow_stream(borrowing, named, &device);
  if (would_block(stream)) return false;
  const auto choose = [&](Revision& revision) -> Kernel& {
    Kernel& kernel = *bound.kernel().kernels(revision, &device)[0];
    bound.require_fit(kernel);
    return kernel;
  };
  const Launcher* known = bound.kernel().remembered(device, borrowing);
  const Launcher& launcher =
      usually(known) ? *known : look_up_launcher(borrowing, bound.kernel(), device, choose);
  bound.require_current_variables();
  Call(launcher, bound.frame(), bound.geometry(), bound.from_stub()).submit(stream);
  return true;
}

}  // namespace

void launch_tagged(KernelHandle& handle, Stream& stream, kp_launch_options& options,
                   Arguments arguments) {
  Borrowing borrowing;
  launch_values(borrowing, handle, stream, options, arguments, nullptr);
}

[[gnu::hot, gnu::flatten]] kp_status launch_tagged(kp_kernel kernel,
                                                   const kp_launch_options* options,
                                                   const kp_value* arguments,
                                                   uint64_t count) noexcept {
  return waiting([&] { start_tagged(kernel, options, arguments, count); });
}

[[gnu::hot, gnu::flatten]] kp_status try_launch_tagged(kp_kernel kernel,
                                                       const kp_launch_options* options,
                                                       const kp_value* arguments,
                                                       uint64_t count) noexcept {
  return trying([&] { return start_tagged(kernel, options, arguments, count); });
}

[[gnu::hot, gnu::flatten]] kp_status launch_tensors(kp_kernel kernel,
                                                    const kp_launch_options* options,
                                                    const kp_value* arguments, uint64_t count,
                                                    void* native) noexcept {
  return waiting([&] {
    kp_launch_options own = read_options(options);
    const Arguments values = required(arguments, count, "arguments");
    Borrowing borrowing;
    auto& handle = borrowing.get<KernelHandle>(kernel);
    const TensorStreams streams(borrowing, own.stream, native);
    launch_values(borrowing, handle, *streams.launch, own, values, streams.owners);
  });
}

[[gnu::hot]] bool launch_packed(kp_kernel kernel, kp_stream named, kp_launch_options& options,
                                std::span<const std::byte> slots, Exchange* arrays) {
  Borrowing borrowing;
  auto& handle = borrowing.get<KernelHandle>(kernel);
  Stream& stream = arrays ? *TensorStreams(borrowing, 0, arrays->stream()).launch
                          : borrow_stream(borrowing, named);
  if (would_block(stream)) return false;
  if (rarely(handle.shaping() != nullptr))
    fail(KP_ARGUMENT_ERROR, "{} is shaped, so it takes tagged values", handle.name());
  const auto choose = [&](Revision& revision) -> Kernel& {
    options.flags |= KP_LAUNCH_AS_FOUND;
    const Kernels kernels = kernels_for_call(handle, revision, stream.device(), options);
    if (kernels.size() > 1)
      fail(KP_ARGUMENT_ERROR, "{} is overloaded, so it takes tagged values", handle.name());
    return *kernels[0];
  };
  const Launcher* known = handle.remembered(stream.device(), borrowing);
  const Launcher& launcher =
      usually(known) ? *known : look_up_launcher(borrowing, handle, stream.device(), choose);
  Frame frame(launcher.signature(), stream, &borrowing);
  frame.set_packed(slots.data(), slots.size() / sizeof(uint64_t), arrays);
  if (arrays && !has_size(options)) return false;  // the arrays' shapes need the lock
  if (arrays) arrays->unlock();
  submit(launcher, frame, options, stream, nullptr);
  return true;
}

[[gnu::hot, gnu::flatten]] kp_status launch_bound(kp_bound bound, kp_stream named) noexcept {
  return waiting([&] { start_bound(bound, named); });
}

[[gnu::hot, gnu::flatten]] kp_status try_launch_bound(kp_bound bound, kp_stream named) noexcept {
  return trying([&] { return start_bound(bound, named); });
}

void call_host(KernelHandle& handle, const std::shared_ptr<Stream>& stream,
               kp_launch_options options, Arguments given, kp_value& result) {
  const AdaptedCall adapted(handle, options, given, *stream);
  const Arguments arguments = adapted.arguments;
  const auto revision = handle.library().current();
  Kernel& function = choose_kernel(*adapted.handle, *revision, options, arguments, *stream);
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
