#include <algorithm>
#include <cstring>

#include "api/boundary.hpp"
#include "call/overloads.hpp"
#include "device/selection.hpp"

using namespace kp;

namespace {

constexpr uint64_t max_options_size = 4096;

uint64_t read_word(const std::byte* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// Accepts the longer struct of a later header too, while the fields that it adds are unset.
kp_launch_options read_options(const std::byte* at) {
  kp_launch_options options;
  const uint64_t size = read_word(at);
  if (size < sizeof options || size > max_options_size) {
    fail(KP_ARGUMENT_ERROR, "struct_size is {}. Set it to sizeof(kp_launch_options).", size);
  }
  if (std::any_of(at + sizeof options, at + size, [](std::byte b) { return b != std::byte{0}; })) {
    fail(KP_ARGUMENT_ERROR, "the launch sets an option that Kernport {} lacks", kp_version());
  }
  std::memcpy(&options, at, sizeof options);
  return options;
}

std::shared_ptr<Kernel> kernel_for(kp_kernel handle, std::span<const kp_value> arguments) {
  const auto reference = handles::get<KernelReference>(handle);
  return reference->candidates.size() == 1
             ? reference->current()
             : choose_overload(*reference, arguments, current_device());
}

/// Returns false, having done nothing, if it would have to wait and may not.
template <class SetArguments>
bool launch(const std::shared_ptr<Kernel>& kernel, const kp_launch_options& options, bool may_block,
            SetArguments set_arguments) {
  if (kernel->signature().host) {
    fail(KP_ARGUMENT_ERROR, "{} is a host function, so it takes no launch size",
         kernel->signature().text());
  }
  const auto named_stream = options.stream != 0 ? handles::get<Stream>(options.stream) : nullptr;
  if (!may_block && !started_device()) return false;
  Stream& stream = named_stream ? *named_stream : current_device().default_stream();
  Device& device = stream.device();
  if (!may_block && (device.kind() == DeviceKind::cpu || !kernel->ready_launcher(device))) {
    return false;
  }

  const Launcher& launcher = kernel->launcher(device);
  Frame frame(kernel->signature(), device);
  set_arguments(frame);
  if (const auto geometry = plan_geometry(kernel->signature().name, options, launcher.limits())) {
    launcher.launch({*geometry, stream, frame});
  }
  return true;
}

kp_value call(kp_kernel handle, const kp_launch_options& options,
              std::span<const kp_value> arguments) {
  const auto function = kernel_for(handle, arguments);
  const Signature& signature = function->signature();
  if (!signature.host)
    fail(KP_ARGUMENT_ERROR, "{} is a kernel, so it is launched", signature.text());
  const kp_launch_options none{options.struct_size};
  if (std::memcmp(&options, &none, sizeof none) != 0) {
    fail(KP_ARGUMENT_ERROR, "{} is a host function, so it takes no launch options",
         signature.text());
  }
  Device& device = current_device();
  const Launcher& launcher = function->launcher(device);
  Frame frame(signature, device);
  frame.set_tagged(arguments);
  const Type* type = signature.result.type;
  std::vector<std::byte> result(type ? type->size : 0);
  launcher.launch({{}, device.default_stream(), frame, result.data()});
  return type ? keep_decoder(std::move(result)).value(*type, true) : kp_value{};
}

kp_status launch_packed(const void* packet, bool may_block) {
  bool launched = true;
  const kp_status status = guarded([&] {
    const auto* bytes = static_cast<const std::byte*>(required(packet, "packet"));
    const uint64_t count = read_word(bytes + sizeof(kp_kernel));
    const std::byte* rest = bytes + sizeof(kp_kernel) + sizeof count;
    const kp_launch_options options = read_options(rest);
    const auto reference = handles::get<KernelReference>(read_word(bytes));
    if (reference->candidates.size() > 1)
      fail(KP_ARGUMENT_ERROR, "{} is overloaded, so it takes tagged values", reference->name);
    launched = launch(reference->current(), options, may_block,
                      [&](Frame& frame) { frame.set_packed(rest + options.struct_size, count); });
  });
  return launched ? status : KP_WOULD_BLOCK;
}

}  // namespace

kp_status kp_kernel_launch(kp_kernel kernel, const kp_launch_options* options,
                           const kp_value* arguments, uint64_t count) {
  return guarded([&] {
    const auto* bytes = reinterpret_cast<const std::byte*>(required(options, "options"));
    const auto values = required(arguments, count, "arguments");
    launch(kernel_for(kernel, values), read_options(bytes), true,
           [&](Frame& frame) { frame.set_tagged(values); });
  });
}

kp_status kp_kernel_call(kp_kernel function, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, kp_value* result) {
  return guarded([&] {
    required(result, "result");
    const auto* bytes = reinterpret_cast<const std::byte*>(required(options, "options"));
    *result = call(function, read_options(bytes), required(arguments, count, "arguments"));
  });
}

kp_status kp_kernel_launch_packed(const void* packet) { return launch_packed(packet, true); }

kp_status kp_kernel_try_launch_packed(const void* packet) { return launch_packed(packet, false); }
