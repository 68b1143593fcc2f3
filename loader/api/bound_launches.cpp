#include "api/describe.hpp"
#include "api/launch_steps.hpp"
#include "call/tuning.hpp"
#include "device/current.hpp"

using namespace kp;

namespace {

/// With a null `tuning`, takes the sizes as they are given.
kp_bound bind_launch(kp_kernel handle, const kp_launch_options& options, Arguments arguments,
                     const kp_tuning* tuning) {
  const auto stream = current_stream(options.stream);
  const auto reference = handles::get<KernelReference>(handle);
  const KernelReference& own = *reference->on(stream->device());
  const auto kernel = choose(own, arguments, *stream);
  require_kernel(*kernel);
  const auto bound =
      std::make_shared<Bound>(Bound{own.library, std::make_shared<Call>(kernel, *stream),
                                    options.stream != 0 ? stream : nullptr});
  bound->call->frame().set_tagged(arguments);
  if (tuning) {
    tune(*bound, kernel, arguments, options, *tuning, *stream);
  } else {
    bound->call->plan(options);
  }
  return handles::add(bound);
}

}  // namespace

bool kp::launch_bound(kp_bound handle, kp_stream named, bool may_block) {
  if (launch_bound_quickly(handle, named)) return true;
  const auto bound = handles::get<Bound>(handle);
  static_cast<void>(bound->library->current());  // which fails if it has been closed
  Device& device = bound->call->device();
  const auto stream = named == 0 && bound->stream ? bound->stream : stream_on(device, named);
  if (!may_block && !device.is_asynchronous()) return false;
  if (!Call::must_be_shared(*stream)) return bound->call->launch(*stream, may_block);
  Call::submit(bound->call, *stream);
  return true;
}

kp_status kp_kernel_bind(kp_kernel kernel, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, kp_bound* bound) {
  return waiting([&] {
    required(bound, "bound");
    *bound = bind_launch(kernel, read_options(options), required(arguments, count, "arguments"),
                         nullptr);
  });
}

kp_status kp_kernel_tune(kp_kernel kernel, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, const kp_tuning* tuning,
                         kp_bound* bound) {
  return settling([&] {
    required(bound, "bound");
    const auto given = read_struct<kp_tuning>(tuning, "kp_tuning");
    required(given.blocks, given.block_count, "blocks");
    *bound =
        bind_launch(kernel, read_options(options), required(arguments, count, "arguments"), &given);
  });
}

kp_status kp_bound_launch(kp_bound bound, kp_stream stream) {
  return waiting([&] { launch_bound(bound, stream, true); });
}

kp_status kp_bound_describe(kp_bound bound, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<Bound>(bound))); });
}

kp_status kp_bound_release(kp_bound bound) { return release_handle(HandleKind::bound, bound); }
