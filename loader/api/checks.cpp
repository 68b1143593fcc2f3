#include "api/boundary.hpp"
#include "device/current.hpp"
#include "device/selection.hpp"
#include "launch/check.hpp"
#include "launch/launching.hpp"

using namespace kp;

namespace {

/// All that a check needs while it runs, which may be after its call has returned KP_PENDING.
struct PendingCheck {
  PendingCheck(std::shared_ptr<Kernel> chosen, Stream& stream)
      : kernel(std::move(chosen)), frame(kernel->signature(), stream) {}

  std::shared_ptr<Kernel> kernel;
  Frame frame;
  std::optional<CheckOnCopies> check;
  std::string json;
};

checking::Checks checks_named(const char* kinds) {
  const checking::Checks checks = checking::parse_checks(kinds ? kinds : "1", "check");
  if (checks.none())
    fail(KP_ARGUMENT_ERROR, "check: give at least one of {}", checking::kind_names());
  return checks;
}

void check_call(kp_kernel given, kp_launch_options options, Arguments arguments, const char* kinds,
                const char** json) {
  const auto stream = current_stream(std::exchange(options.stream, 0));
  if (stream->recording() || stream->is_captured())
    fail(KP_ARGUMENT_ERROR, "a graph cannot record a check. Do it before or after.");
  const auto handle = handles::get<KernelHandle>(given);
  const checking::Checks checks = checks_named(kinds);
  const auto revision = handle->library().current();
  const auto pending = std::make_shared<PendingCheck>(
      choose_kernel(*handle, *revision, options, arguments, *stream).share(), *stream);
  const Signature& signature = pending->kernel->signature();
  if (signature.host) require_no_options(signature, options);
  CheckBuild build(*revision, *revision->find(handle->name()), *pending->kernel, stream->device());
  build.kernel->launcher(find_device({DeviceKind::cpu}));  // a frame needs a kernel that can run
  stream->await();
  {
    const waits::Limit limit(waits::unlimited);
    pending->frame.set_tagged(arguments, stream.get());
    // The uploads are never finished, so nothing is written back.
    const Uploads uploads(pending->frame.encoder(), *stream, false);
    pending->check.emplace(std::move(build), signature, pending->frame, options);
  }
  pending->check->device().default_stream().run_host_code(
      [pending, checks] { pending->json = pending->check->run(checks); },
      [pending, json] {
        if (json) return_text(json, std::move(pending->json));
      });
}

}  // namespace

kp_status kp_kernel_check(kp_kernel kernel, const kp_launch_options* options,
                          const kp_value* arguments, uint64_t count, const char* kinds,
                          const char** json) {
  return settling([&] {
    check_call(kernel, read_options(options), required(arguments, count, "arguments"), kinds, json);
  });
}
