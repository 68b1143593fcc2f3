#include <cstring>

#include "api/describe.hpp"
#include "api/launch_steps.hpp"
#include "device/cpu/host_thread.hpp"
#include "device/current.hpp"
#include "device/selection.hpp"
#include "host/uploads.hpp"

using namespace kp;

namespace {

[[gnu::noinline]] bool launch_slots(const kp_packet& packet, kp_launch_options options,
                                    const std::byte* slots, bool may_block) {
  const auto reference = handles::get<KernelReference>(packet.kernel);
  if (!may_block && (options.stream | selected_stream()) == 0 && !started_device()) return false;
  const auto stream = launch_stream(options.stream);
  if (!may_block && !stream->device().is_asynchronous()) return false;
  options.flags |= KP_LAUNCH_AS_FOUND;
  const Selection selection = select(*reference, *stream, options, may_block);
  if (selection.kernels.size() > 1)
    fail(KP_ARGUMENT_ERROR, "{} is overloaded, so it takes tagged values", reference->name());
  return selection.choice &&
         launch(*reference, selection, *selection.kernels[0], *stream, options, may_block,
                [&](Frame& frame) { frame.set_packed(slots, packet.count); });
}

[[gnu::hot]] bool launch_packed(const void* given, bool may_block, InterpreterLock& lock) {
  kp_packet packet;
  std::memcpy(&packet, required(given, "packet"), sizeof packet);
  if (handles::is_kind(packet.kernel, HandleKind::bound))
    return launch_bound(packet.kernel, packet.stream, may_block);
  if (packet.flags > KP_PACKET_OPTIONS ||
      (packet.arrays && (may_block || packet.arrays->struct_size < first_size<kp_array_source>)))
    fail(KP_ARGUMENT_ERROR, "the packet's flags or arrays are not ones that this function takes");
  const std::byte* slots = static_cast<const std::byte*>(given) + sizeof packet;
  kp_launch_options options{};
  if (packet.flags == KP_PACKET_OPTIONS) {
    options = read_options(slots + packet.count * sizeof(uint64_t));
  } else if (packet.flags == KP_PACKET_THREADS) {
    options.threads = {1, {packet.grid}};
  } else {
    options.grid = {1, {packet.grid}};
    options.block = {1, {packet.block}};
  }
  options.stream = packet.stream;
  return launch_quickly(packet, options, slots, lock) ||
         (!packet.arrays && launch_slots(packet, options, slots, may_block));
}

const ReadyKernel& ready_kernel(const std::shared_ptr<Kernel>& kernel) {
  return kernel->launcher(current_device()).kernel();
}

std::shared_ptr<Kernel> single_kernel(kp_kernel handle) {
  const Selection selection = handles::get<KernelReference>(handle)->select(&current_device());
  if (selection.kernels.size() > 1 || selection.kernels[0]->signature().host) {
    fail(KP_ARGUMENT_ERROR, "this needs one kernel, got:\n{}", signatures_of(selection));
  }
  return selection.share();
}

}  // namespace

std::shared_ptr<Uploads> kp::set_and_upload(Frame& frame, Arguments values, Stream& stream,
                                            bool may_outlive) {
  Encoder& encoder = frame.encoder();
  if (std::ranges::any_of(values, is_host_array) && !stream.recording() && !stream.is_captured())
    encoder.take_host_arrays(Encoder::HostArrays::all);
  frame.set_tagged(values);
  if (encoder.host_arguments().empty()) return nullptr;
  return std::make_shared<Uploads>(encoder, stream, may_outlive);
}

void kp::require_no_options(const Signature& function, const kp_launch_options& options) {
  const kp_launch_options none{options.struct_size};
  if (std::memcmp(&options, &none, sizeof none) == 0) return;
  fail(KP_ARGUMENT_ERROR, "{} is a host function, so it takes no launch options but a stream",
       function.text());
}

[[gnu::noinline]] void kp::launch_tagged(kp_kernel handle, kp_launch_options options,
                                         Arguments values) {
  const auto reference = handles::get<KernelReference>(handle);
  const auto stream = launch_stream(options.stream);
  const Selection selection = select(*reference, *stream, options);
  std::shared_ptr<Uploads> uploads;
  try {
    launch(*reference, selection, choose(*reference, selection, values, *stream), *stream, options,
           true, [&](Frame& frame) {
             uploads = set_and_upload(frame, values, *stream, patience::limited());
           });
  } catch (const patience::Pending&) {
    if (uploads) uploads->finish_when_resumed();
    throw;
  }
  if (uploads) uploads->finish();
}

void kp::call_host(kp_kernel handle, kp_launch_options options, Arguments arguments,
                   kp_value& result) {
  const auto stream = current_stream(std::exchange(options.stream, 0));
  const auto reference = handles::get<KernelReference>(handle);
  const Selection selection = select(*reference, *stream, options);
  const auto function = selection.share(choose(*reference, selection, arguments, *stream));
  const Signature& signature = function->signature();
  if (!signature.host) {
    fail(KP_ARGUMENT_ERROR, "{} is a kernel, so it is launched", signature.text());
  }
  require_no_options(signature, options);
  const auto call = std::make_shared<Call>(function, *stream);
  const auto uploads = set_and_upload(call->frame(), arguments, *stream, false);
  if (Graph* graph = stream->recording()) {
    Call::record_host(call, *graph);
    result = {};
    return;
  }
  if (!stream->device().is_asynchronous()) stream->await();
  const Type* type = signature.result.type;
  const auto bytes = std::make_shared<std::vector<std::byte>>(type ? type->size : 0);
  const auto run = [call, stream, bytes] { call->call_host(*stream, bytes->data()); };
  const auto finish = [type, bytes, uploads, &result] {
    result = type ? keep_decoder(std::move(*bytes)).value(*type, true) : kp_value{};
    if (uploads) uploads->finish();
  };
  call_interruptibly(stream->device(), run, finish);
}

[[gnu::hot]] kp_status kp_kernel_launch(kp_kernel kernel, const kp_launch_options* options,
                                        const kp_value* arguments, uint64_t count) {
  return waiting([&] {
    const kp_launch_options sizes = read_options(options);
    const auto values = required(arguments, count, "arguments");
    if (!launch_quickly(kernel, sizes, values)) launch_tagged(kernel, sizes, values);
  });
}

kp_status kp_kernel_call(kp_kernel function, const kp_launch_options* options,
                         const kp_value* arguments, uint64_t count, kp_value* result) {
  return waiting([&] {
    call_host(function, read_options(options), required(arguments, count, "arguments"),
              *required(result, "result"));
  });
}

kp_status kp_kernel_may_write(kp_kernel kernel, const kp_value* arguments, uint64_t count,
                              const kp_buffer* buffers, uint64_t buffer_count, uint8_t* may) {
  return waiting([&] {
    const auto wanted = required(buffers, buffer_count, "buffers");
    required(may, "may");
    const auto values = required(arguments, count, "arguments");
    const auto stream = current_stream();
    const auto reference = handles::get<KernelReference>(kernel);
    const Selection selection = reference->select(&stream->device());
    const Kernel& chosen = choose(*reference, selection, values, *stream);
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
  InterpreterLock unused;
  return waiting([&] { launch_packed(packet, true, unused); });
}

[[gnu::hot]] kp_status kp_kernel_try_launch_packed(const void* packet) {
  bool done = true;
  InterpreterLock lock;
  const kp_status status = guarded([&] { done = launch_packed(packet, false, lock); });
  lock.restore();
  return done ? status : KP_WOULD_BLOCK;
}

kp_status kp_kernel_attributes(kp_kernel kernel, const char** json) {
  return waiting([&] { return_text(json, describe(ready_kernel(single_kernel(kernel)))); });
}

kp_status kp_kernel_occupancy(kp_kernel kernel, int64_t block_threads, int64_t shared,
                              uint64_t* blocks) {
  return waiting([&] {
    required(blocks, "blocks");
    const auto found = single_kernel(kernel);
    const ReadyKernel& ready = ready_kernel(found);
    const kp_launch_options options{
        .threads = {1, {1}}, .block = {1, {block_threads}}, .shared = shared};
    plan_geometry(found->signature().name, options, ready.limits);
    *blocks = current_device().occupancy(ready.function, static_cast<uint32_t>(block_threads),
                                         static_cast<uint32_t>(shared));
  });
}
