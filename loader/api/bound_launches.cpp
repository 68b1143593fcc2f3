#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "device/current.hpp"
#include "launch/adaptation.hpp"
#include "launch/launching.hpp"
#include "launch/tuning.hpp"

using namespace kp;

namespace {

/// With a null `tuning`, takes the sizes as they are given.
void bind_launch(kp_kernel given, kp_launch_options options, Arguments values,
                 const kp_tuning* tuning, kp_bound& result) {
  const auto stream = current_stream(options.stream);
  const auto asked = handles::get<KernelHandle>(given);
  const auto adapted = std::make_shared<AdaptedCall>(*asked, options, values, *stream);
  const auto handle = adapted->handle->shared_from_this();
  const Arguments arguments = adapted->arguments;
  const auto revision = handle->library().current();
  Kernel& kernel = choose_kernel(*handle, *revision, options, arguments, *stream);
  require_kernel(kernel.signature());
  const auto call = std::make_shared<Call>(kernel, *stream);
  call->frame().set_tagged(arguments);
  const auto timings = std::make_shared<std::vector<Timing>>();
  const auto fixed = handle->fixed_to(*revision, kernel, &stream->device(), "a bound launch");
  const auto finish = [=, &result] {
    const auto bound = std::make_shared<Bound>(fixed, *call);
    if (options.stream != 0) bound->stream = stream;
    bound->timings = std::move(*timings);
    handle->library().add(bound);
    result = handles::add(bound);
  };
  if (!tuning) {
    call->plan(options);
    finish();
    return;
  }
  const auto time_blocks = [=, choices = *tuning] {
    *timings = tune(*call, adapted->arguments, options, choices, *stream);
  };
  stream->run_host_code(time_blocks, finish);
}

}  // namespace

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

[[gnu::hot]] kp_status kp_bound_launch(kp_bound bound, kp_stream stream) {
  return launch_bound(bound, stream);
}

kp_status kp_bound_describe(kp_bound bound, const char** json) {
  return guarded([&] { return_text(json, describe(*handles::get<Bound>(bound))); });
}

kp_status kp_bound_release(kp_bound bound) { return release_handle(HandleKind::bound, bound); }
