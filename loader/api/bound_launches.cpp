#include "api/describe.hpp"
#include "api/launch_steps.hpp"
#include "call/tuning.hpp"
#include "device/cpu/host_thread.hpp"
#include "device/current.hpp"

using namespace kp;

namespace {

/// With a null `tuning`, takes the sizes as they are given.
void bind_launch(kp_kernel handle, kp_launch_options options, Arguments arguments,
                 const kp_tuning* tuning, kp_bound& result) {
  const auto stream = current_stream(options.stream);
  const auto reference = handles::get<KernelReference>(handle);
  const Selection selection = select(*reference, *stream, options);
  Kernel& kernel = choose(*reference, selection, arguments, *stream);
  require_kernel(kernel);
  const auto call = std::make_shared<Call>(selection.share(kernel), *stream);
  call->frame().set_tagged(arguments);
  const auto timings = std::make_shared<std::vector<Timing>>();
  const auto finish = [=, &result, fixed = reference->fix(selection, kernel, "a bound launch")] {
    const auto bound = std::make_shared<Bound>(fixed, *call);
    if (options.stream != 0) bound->stream = stream;
    bound->timings = std::move(*timings);
    reference->library().add(bound);
    result = handles::add(bound);
  };
  if (!tuning) {
    call->plan(options);
    finish();
    return;
  }
  if (!stream->device().is_asynchronous()) stream->await();
  const auto time_blocks = [=, version = selection.choice->version, choices = *tuning] {
    *timings = tune(*call, version, arguments, options, choices, *stream);
  };
  call_interruptibly(stream->device(), time_blocks, finish);
}

}  // namespace

bool kp::launch_bound(kp_bound handle, kp_stream named, bool may_block) {
  if (launch_bound_quickly(handle, named)) return true;
  const auto bound = handles::get<Bound>(handle);
  Device& device = bound->device();
  if (!may_block && !device.is_asynchronous()) return false;
  const Selection selection = bound->kernel().select(&device, may_block);
  if (!selection.choice) return false;
  bound->require_fit(*selection.kernels[0]);
  if (bound->has_old_variable()) {
    fail(KP_ARGUMENT_ERROR,
         "{}: the launch was bound to a variable from before its library was reloaded. Bind it "
         "again.",
         bound->signature().text());
  }
  const auto stream = named == 0 && bound->stream ? bound->stream : stream_on(device, named);
  return launch(bound->kernel(), selection, *selection.kernels[0], *stream, bound->options(),
                may_block, [&](Frame& frame) { frame.set_from(bound->frame()); });
}

kp_status kp_kernel_bind(kp_kernel kernel, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, kp_bound* bound) {
  return waiting([&] {
    required(bound, "bound");
    bind_launch(kernel, read_options(options), required(arguments, count, "arguments"), nullptr,
                *bound);
  });
}

kp_status kp_kernel_tune(kp_kernel kernel, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, const kp_tuning* tuning,
                         kp_bound* bound) {
  return settling([&] {
    required(bound, "bound");
    const auto given = read_struct<kp_tuning>(tuning, "kp_tuning");
    required(given.blocks, given.block_count, "blocks");
    bind_launch(kernel, read_options(options), required(arguments, count, "arguments"), &given,
                *bound);
  });
}

kp_status kp_bound_launch(kp_bound bound, kp_stream stream) {
  return waiting([&] { launch_bound(bound, stream, true); });
}

kp_status kp_bound_describe(kp_bound bound, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<Bound>(bound))); });
}

kp_status kp_bound_release(kp_bound bound) { return release_handle(HandleKind::bound, bound); }
