#include "launch/kernel_choice.hpp"

#include "launch/frame.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// One that needs no default argument comes first, and then one with fewer conversions.
using Misfit = std::pair<bool, size_t>;

Misfit try_overload(const Signature& signature, Arguments arguments, Stream& stream,
                    Borrowing* borrowing) {
  Frame frame(signature, stream, borrowing);
  frame.encoder().take_host_arrays(Encoder::HostArrays::typed);
  frame.set_tagged(arguments);
  return {frame.has_defaults(), frame.encoder().conversions()};
}

bool is_worth_a_trial(const Signature& signature, Arguments arguments, Device& device,
                      Borrowing& borrowing) {
  const size_t count = signature.parameters.size();
  if (arguments.size() > count ||
      (arguments.size() < count && !signature.default_for(device.kind())))
    return false;
  const Parameter* next = signature.parameters.data();
  return std::ranges::all_of(arguments, [&](const kp_value& value) {
    const Parameter* parameter = value.name ? parameter_named(signature, value.name) : next++;
    return parameter && parameter->type &&
           !Encoder::is_surely_refused(*parameter->type, value, borrowing);
  });
}

[[noreturn]] void refuse_overloads(const std::string& name, Kernels kernels, Arguments arguments,
                                   Stream& stream) {
  std::vector<std::string> lines;
  for (const Kernel* kernel : kernels) {
    try {
      if (kernel->signature().has_types())
        try_overload(kernel->signature(), arguments, stream, nullptr);
    } catch (const Error& error) {
      lines.emplace_back(error.what());
    }
  }
  fail(KP_ARGUMENT_ERROR, "no overload of {} takes these arguments:\n  {}", name,
       join(lines, "\n  "));
}

[[gnu::noinline]] Kernel& choose_by_trials(const std::string& name, Kernels kernels, Kernels worthy,
                                           Arguments arguments, Stream& stream,
                                           Borrowing* borrowing) {
  PerArgument<Kernel*> best;
  Misfit least{true, SIZE_MAX};
  for (Kernel* kernel : worthy) {
    const Signature& signature = kernel->signature();
    try {
      const Misfit misfit = try_overload(signature, arguments, stream, borrowing);
      if (misfit < least) best.clear();
      least = std::min(least, misfit);
      if (misfit == least) best.push_back(kernel);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another may fit
    }
  }
  if (best.empty()) refuse_overloads(name, kernels, arguments, stream);
  if (best.size() == 1) return *best[0];
  std::vector<std::string> lines;
  for (const Kernel* kernel : best) lines.push_back(kernel->signature().text_without_names());
  fail(KP_ARGUMENT_ERROR, "the call of {} is ambiguous. Ask for one of these by name:\n  {}", name,
       join(lines, "\n  "));
}

}  // namespace

[[gnu::hot, gnu::flatten]] Kernel& choose_overload(const std::string& name, Kernels kernels,
                                                   Arguments arguments, Stream& stream,
                                                   Borrowing* borrowing) {
  PerArgument<Kernel*> worthy;
  for (Kernel* kernel : kernels) {
    const Signature& signature = kernel->signature();
    if ((!borrowing || is_worth_a_trial(signature, arguments, stream.device(), *borrowing)) &&
        signature.has_types())
      worthy.push_back(kernel);
  }
  // The launch itself is then the trial, unless that would take a host array with no dtype.
  if (borrowing && worthy.size() == 1 && std::ranges::none_of(arguments, is_host_array))
    return *worthy[0];
  return choose_by_trials(name, kernels, {worthy.data(), worthy.size()}, arguments, stream,
                          borrowing);
}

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
                      Arguments arguments, Stream& stream, Borrowing* borrowing) {
  const Kernels kernels = kernels_for_call(handle, revision, stream.device(), options);
  return kernels.size() == 1
             ? *kernels[0]
             : choose_overload(handle.name(), kernels, arguments, stream, borrowing);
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
