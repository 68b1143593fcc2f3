#include "launch/kernel_choice.hpp"

#include <map>

#include "launch/frame.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

Kernel& choose_overload(const std::string& name, Kernels kernels, Arguments arguments,
                        Stream& stream) {
  // One that needs no default argument comes first, and then one with fewer conversions.
  std::map<std::pair<bool, size_t>, std::vector<Kernel*>> fitting;
  std::vector<std::string> lines;
  for (Kernel* kernel : kernels) {
    if (!kernel->signature().has_types()) continue;
    try {
      Frame frame(kernel->signature(), stream);
      frame.encoder().take_host_arrays(Encoder::HostArrays::typed);
      frame.set_tagged(arguments);
      fitting[{frame.has_defaults(), frame.encoder().conversions()}].push_back(kernel);
    } catch (const Error& error) {
      lines.emplace_back(error.what());
    }
  }
  if (fitting.empty())
    fail(KP_ARGUMENT_ERROR, "no overload of {} takes these arguments:\n  {}", name,
         join(lines, "\n  "));
  const std::vector<Kernel*>& best = fitting.begin()->second;
  if (best.size() == 1) return *best[0];
  lines.clear();
  for (const Kernel* kernel : best) lines.push_back(kernel->signature().text_without_names());
  fail(KP_ARGUMENT_ERROR, "the call of {} is ambiguous. Ask for one of these by name:\n  {}", name,
       join(lines, "\n  "));
}

}  // namespace

Kernels kernels_for_call(const KernelHandle& handle, Revision& revision, Device& device,
                         kp_launch_options& options) {
  const Kernels kernels = handle.kernels(revision, &device);
  if ((options.flags & KP_LAUNCH_AS_FOUND) != 0 && handle.has_changed(revision)) {
    fail(KP_ARGUMENT_ERROR, "a reload has changed the signature of {}. Find the kernel again.",
         handle.name());
  }
  options.flags &= ~uint64_t{KP_LAUNCH_AS_FOUND};
  return kernels;
}

Kernel& choose_kernel(const KernelHandle& handle, Revision& revision, kp_launch_options& options,
                      Arguments arguments, Stream& stream) {
  const Kernels kernels = kernels_for_call(handle, revision, stream.device(), options);
  return kernels.size() == 1 ? *kernels[0]
                             : choose_overload(handle.name(), kernels, arguments, stream);
}

void require_kernel(const Signature& signature) {
  if (!signature.host) return;
  fail(KP_ARGUMENT_ERROR, "{} is a host function, so it takes no launch size", signature.text());
}

void require_no_options(const Signature& function, const kp_launch_options& options) {
  const kp_launch_options none{options.struct_size};
  if (std::memcmp(&options, &none, sizeof none) == 0) return;
  fail(KP_ARGUMENT_ERROR, "{} is a host function, so it takes no launch options but a stream",
       function.text());
}

}  // namespace kp
