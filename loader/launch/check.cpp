#include "launch/check.hpp"

#include "device/current.hpp"
#include "device/selection.hpp"
#include "device/waits.hpp"
#include "launch/adaptation.hpp"
#include "launch/call.hpp"
#include "launch/check_memory.hpp"
#include "launch/checked_launch.hpp"
#include "support/error.hpp"
#include "values/uploads.hpp"

namespace kp {
namespace {

[[noreturn]] void refuse_to_check(const Signature& signature) {
  fail(KP_LAUNCH_ERROR, "{} cannot be checked: {}.", signature.text(), no_ptx_reason);
}

/// All that a check needs while it runs, which may be after its call has returned KP_PENDING.
struct CheckOnCopies {
  CheckOnCopies(Kernel& chosen, CheckBuild its_build, Stream& stream)
      : original(chosen.share()),
        build(std::move(its_build)),
        launcher(build.kernel->launcher(find_device({DeviceKind::cpu}))),
        frame(chosen.signature(), stream) {}

  void take_copies(const kp_launch_options& options, Arguments arguments, Stream& stream) {
    const waits::Limit limit(waits::unlimited);
    frame.set_tagged(arguments, &stream);
    // The uploads are never finished, so nothing is written back.
    const Uploads uploads(frame.encoder(), stream, false);
    if (lacks_ptx(launcher)) refuse_to_check(launcher.signature());
    geometry =
        launcher.signature().host ? Geometry() : plan_launch(launcher, frame.encoder(), options);
    pointers = pointers_in(original->signature(), frame);
    memory = std::make_unique<CheckMemory>(original->signature(), frame, build.variables,
                                           launcher.device().default_stream());
    for (CheckedPointer& pointer : pointers) {
      if (!pointer.extent || pointer.extent->begin == 0) continue;
      auto& [begin, end, writable] = *pointer.extent;
      const uint64_t size = end - begin;
      begin = memory->moved(begin);
      end = begin + size;
    }
  }

  void run(checking::Checks checks) {
    const Signature& signature = launcher.signature();
    CheckedLaunch checked(launcher, checks, pointers);
    for (const std::string& phrase : memory->omitted()) checked.omit(phrase);
    std::vector<std::byte> unused(signature.result.size());
    if (geometry)
      checked.run({*geometry, launcher.device().default_stream(), frame.data(), unused.data()});
    if (checked.ran_unchecked_kernel()) refuse_to_check(signature);
    if (checked.checked_kernels() == 0) checked.omit("anything, since no thread of a kernel ran");
    checked.finish();
    json = checked.json();
  }

  std::shared_ptr<Kernel> original;
  CheckBuild build;
  const Launcher& launcher;
  Frame frame;
  std::optional<Geometry> geometry;
  std::vector<CheckedPointer> pointers;
  std::unique_ptr<CheckMemory> memory;
  std::string json;
};

}  // namespace

void check_call(KernelHandle& asked, kp_launch_options options, Arguments given, const char* kinds,
                std::function<void(std::string)> finish) {
  const auto stream = current_stream(std::exchange(options.stream, 0));
  if (stream->feeds_graph())
    fail(KP_ARGUMENT_ERROR, "a graph cannot record a check. Do it before or after.");
  const checking::Checks checks = checking::parse_checks(kinds ? kinds : "1", "check");
  if (checks.none())
    fail(KP_ARGUMENT_ERROR, "check: give at least one of {}", checking::kind_names());
  const AdaptedCall adapted(asked, options, given, *stream);
  const KernelHandle& handle = *adapted.handle;
  const Arguments arguments = adapted.arguments;
  const auto revision = handle.library().current();
  Kernel& kernel = choose_kernel(handle, *revision, options, arguments, *stream);
  if (kernel.signature().host) require_no_options(kernel.signature(), options);
  const auto check = std::make_shared<CheckOnCopies>(
      kernel, CheckBuild(*revision, *revision->find(handle.name()), kernel, stream->device()),
      *stream);
  stream->await();
  check->take_copies(options, arguments, *stream);
  check->launcher.device().default_stream().run_host_code(
      [check, checks] { check->run(checks); },
      [check, then = std::move(finish)] { then(std::move(check->json)); });
}

}  // namespace kp
