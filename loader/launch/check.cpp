#include "launch/check.hpp"

#include "device/selection.hpp"
#include "launch/call.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

[[noreturn]] void refuse_to_check(const Signature& signature) {
  fail(KP_LAUNCH_ERROR, "{} cannot be checked: {}.", signature.text(), no_ptx_reason);
}

std::optional<Geometry> plan_check(const Launcher& launcher, Frame& frame,
                                   const kp_launch_options& options) {
  if (lacks_ptx(launcher)) refuse_to_check(launcher.signature());
  if (launcher.signature().host) return Geometry();
  return plan_launch(launcher, frame.encoder(), options);
}

}  // namespace

CheckOnCopies::CheckOnCopies(CheckBuild build, const Signature& signature, Frame& frame,
                             const kp_launch_options& options)
    : build_(std::move(build)),
      frame_(frame),
      cpu_(find_device({DeviceKind::cpu})),
      launcher_(build_.kernel->launcher(cpu_)),
      geometry_(plan_check(launcher_, frame, options)),
      pointers_(pointers_in(signature, frame)),
      memory_(signature, frame, build_.variables, cpu_.default_stream()) {
  for (CheckedPointer& pointer : pointers_) {
    if (!pointer.extent || pointer.extent->begin == 0) continue;
    auto& [begin, end, writable] = *pointer.extent;
    const uint64_t size = end - begin;
    begin = memory_.moved(begin);
    end = begin + size;
  }
}

std::string CheckOnCopies::run(checking::Checks checks) {
  const Signature& signature = launcher_.signature();
  CheckedLaunch checked(launcher_, checks, pointers_);
  for (const std::string& phrase : memory_.omitted()) checked.omit(phrase);
  std::vector<std::byte> unused(signature.result.type ? signature.result.type->size : 0);
  if (geometry_) checked.run({*geometry_, cpu_.default_stream(), frame_.data(), unused.data()});
  if (checked.ran_unchecked_kernel()) refuse_to_check(signature);
  if (checked.checked_kernels() == 0) checked.omit("anything, since no thread of a kernel ran");
  checked.finish();
  return checked.json();
}

}  // namespace kp
