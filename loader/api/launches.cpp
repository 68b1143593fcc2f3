#include <cstring>

#include "api/boundary.hpp"
#include "api/describe.hpp"
#include "device/current.hpp"
#include "launch/adaptation.hpp"
#include "launch/check.hpp"
#include "launch/launching.hpp"

using namespace kp;

namespace {

kp_launch_options options_of(const kp_packet& packet, const std::byte* after_slots) {
  kp_launch_options options{};
  if (packet.flags == KP_PACKET_OPTIONS) {
    options = read_options(after_slots);
  } else if (packet.flags == KP_PACKET_THREADS) {
    options.threads = {1, {packet.grid}};
  } else {
    options.grid = {1, {packet.grid}};
    options.block = {1, {packet.block}};
  }
  return options;
}

/// With no `lock`, the packet may have no arrays.
[[gnu::hot]] bool launch_packet(const void* given, InterpreterLock* lock) {
  kp_packet packet;
  std::memcpy(&packet, required(given, "packet"), sizeof packet);
  if (packet.flags > KP_PACKET_OPTIONS || packet.count > UINT32_MAX ||
      (packet.arrays && (!lock || packet.arrays->struct_size < first_size<kp_array_source>)))
    fail(KP_ARGUMENT_ERROR, "the packet's flags or arrays are not ones that this function takes");
  const std::span slots(static_cast<const std::byte*>(given) + sizeof packet,
                        packet.count * sizeof(uint64_t));
  kp_launch_options options = options_of(packet, slots.data() + slots.size());
  if (!packet.arrays) return launch_packed(packet.kernel, packet.stream, options, slots, nullptr);
  Exchange arrays(*packet.arrays, packet.stream, *lock);
  try {
    return launch_packed(packet.kernel, 0, options, slots, &arrays);
  } catch (const Error& error) {
    if (error.status() != KP_ARGUMENT_ERROR) throw;
    return false;  // with buffers in the arrays' place, the message can say what they are
  }
}

[[gnu::noinline]] kp_status try_launch_packet(const void* given) {
  InterpreterLock lock;
  const kp_status status = trying([&] { return launch_packet(given, &lock); });
  lock.restore();
  return status;
}

/// None unless it is for a bound launch.
std::optional<kp_packet> bound_packet(const void* given) {
  kp_packet packet{};
  if (given) std::memcpy(&packet, given, sizeof packet);
  return handles::is_kind(packet.kernel, HandleKind::bound) ? std::optional(packet) : std::nullopt;
}

const Launcher& only_launcher(const KernelHandle& handle, Revision& revision) {
  const Kernels kernels = handle.kernels(revision, &current_device());
  if (kernels.size() > 1 || kernels[0]->signature().host)
    fail(KP_ARGUMENT_ERROR, "this needs one kernel, got:\n{}", signatures_of(kernels));
  return kernels[0]->launcher(current_device());
}

}  // namespace

[[gnu::hot]] kp_status kp_kernel_launch(kp_kernel kernel, const kp_launch_options* options,
                                        const kp_value* arguments, uint64_t count) {
  return launch_tagged(kernel, options, arguments, count);
}

[[gnu::hot]] kp_status kp_kernel_launch_tensors(kp_kernel kernel, const kp_launch_options* options,
                                                const kp_value* arguments, uint64_t count,
                                                void* native) {
  return launch_tensors(kernel, options, arguments, count, native);
}

[[gnu::hot]] kp_status kp_kernel_try_launch(kp_kernel kernel, const kp_launch_options* options,
                                            const kp_value* arguments, uint64_t count) {
  return try_launch_tagged(kernel, options, arguments, count);
}

kp_status kp_kernel_call(kp_kernel function, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, kp_value* result) {
  return waiting([&] {
    kp_launch_options own = read_options(options);
    const auto stream = current_stream(std::exchange(own.stream, 0));
    call_host(*handles::get<KernelHandle>(function), stream, own,
              required(arguments, count, "arguments"), *required(result, "result"));
  });
}

kp_status kp_kernel_check(kp_kernel kernel, const kp_launch_options* options,
                          const kp_value* arguments, uint64_t count, const char* kinds,
                          const char** json) {
  return settling([&] {
    check_call(*handles::get<KernelHandle>(kernel), read_options(options),
               required(arguments, count, "arguments"), kinds, [json](std::string text) {
                 if (json) return_text(json, std::move(text));
               });
  });
}

kp_status kp_kernel_may_write(kp_kernel kernel, const kp_value* arguments, uint64_t count,
                              const kp_buffer* buffers, uint64_t buffer_count, uint8_t* may) {
  return waiting([&] {
    const auto wanted = required(buffers, buffer_count, "buffers");
    required(may, "may");
    const auto stream = current_stream();
    const auto handle = handles::get<KernelHandle>(kernel);
    const auto revision = handle->library().current();
    kp_launch_options none{};
    const AdaptedCall adapted(*handle, none, required(arguments, count, "arguments"), *stream);
    const Arguments values = adapted.arguments;
    const Kernel& chosen = choose_kernel(*adapted.handle, *revision, none, values, *stream);
    Frame frame(chosen.signature(), *stream);
    frame.encoder().take_host_arrays(Encoder::HostArrays::all);
    if (chosen.signature().has_types()) frame.set_tagged(values);
    std::vector<uint8_t> answers;
    for (const kp_buffer buffer : wanted)
      answers.push_back(frame.encoder().may_write(*handles::get<Buffer>(buffer)) ? 1 : 0);
    std::ranges::copy(answers, may);
  });
}

kp_status kp_kernel_launch_packed(const void* packet) {
  if (const auto bound = bound_packet(packet)) return launch_bound(bound->kernel, bound->stream);
  return waiting([&] { launch_packet(packet, nullptr); });
}

[[gnu::hot]] kp_status kp_kernel_try_launch_packed(const void* packet) {
  const auto bound = bound_packet(packet);
  return bound ? try_launch_bound(bound->kernel, bound->stream) : try_launch_packet(packet);
}

kp_status kp_kernel_attributes(kp_kernel kernel, const char** json) {
  return waiting([&] {
    const auto handle = handles::get<KernelHandle>(kernel);
    const auto revision = handle->library().current();
    return_text(json, describe(only_launcher(*handle, *revision).ready()));
  });
}

kp_status kp_kernel_occupancy(kp_kernel kernel, int64_t block_threads, int64_t shared,
                              uint64_t* blocks) {
  return waiting([&] {
    required(blocks, "blocks");
    const auto handle = handles::get<KernelHandle>(kernel);
    const auto revision = handle->library().current();
    const Launcher& launcher = only_launcher(*handle, *revision);
    const ReadyKernel& ready = launcher.ready();
    const kp_launch_options options{
        .threads = {1, {1}}, .block = {1, {block_threads}}, .shared = shared};
    plan_geometry(launcher.signature().name, options, ready.limits);
    *blocks = current_device().occupancy(ready.function, static_cast<uint32_t>(block_threads),
                                         static_cast<uint32_t>(shared));
  });
}
