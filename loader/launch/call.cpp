#include "launch/call.hpp"

#include "device/backends.hpp"
#include "device/waits.hpp"
#include "launch/checked_launch.hpp"
#include "launch/implied_size.hpp"
#include "memory/host_copies.hpp"
#include "memory/ordering.hpp"
#include "memory/step.hpp"
#include "memory/written.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

[[gnu::noinline]] void require_resident(const Launcher& launcher, const Geometry& geometry) {
  Device& device = launcher.device();
  const auto& [grid, block, shared, cooperative, cluster] = geometry;
  const uint64_t blocks = uint64_t{grid[0]} * grid[1] * grid[2];
  const uint64_t most =
      device.max_resident_blocks(launcher.ready().function, block[0] * block[1] * block[2], shared);
  if (blocks <= most) return;
  fail(KP_LAUNCH_ERROR,
       "{}: a cooperative launch of {} blocks is more than {}, the most that run at once on {}.",
       launcher.signature().name, blocks, most, device.identity().name);
}

[[gnu::noinline]] std::optional<Geometry> plan_implied(const Launcher& launcher,
                                                       const Encoder& encoder,
                                                       kp_launch_options options) {
  options.threads = {
      1, {implied_size(launcher.signature().name, encoder.arrays(), launcher.ready().limits)}};
  return plan_geometry(launcher.signature().name, options, launcher.ready().limits);
}

}  // namespace

[[gnu::hot]] std::optional<Geometry> plan_launch(const Launcher& launcher, const Encoder& encoder,
                                                 const kp_launch_options& options) {
  auto geometry = usually(has_size(options))
                      ? plan_geometry(launcher.signature().name, options, launcher.ready().limits)
                      : plan_implied(launcher, encoder, options);
  if (geometry && rarely(geometry->cooperative)) require_resident(launcher, *geometry);
  return geometry;
}

[[gnu::noinline]] bool Call::has_bare_addresses() {
  std::atomic<bool>& in_variables = *kernel().library_has_bare_addresses();
  if (!frame_.encoder().has_bare_addresses() && (signature().self_contained || !in_variables))
    return false;
  if (signature().host || signature().uses_variables) in_variables = true;
  for (const Encoder::Array& array : frame_.encoder().arrays()) {
    if (array.declared_writable) array.buffer->note_bare_addresses();
  }
  return true;
}

[[gnu::always_inline]] inline void Call::start(const Geometry& geometry, Queue& queue,
                                               void* result) {
  if (rarely(device().kind() == DeviceKind::cpu)) {
    run_on_cpu({geometry, queue, frame_.data(), result, has_bare_addresses(), from_stub_});
  } else {
    launcher_.launch({geometry, queue, frame_.data(), result, false, from_stub_, owners_});
  }
}

[[gnu::noinline]] void Call::run_on_cpu(const Launch& launch) {
  const checking::Checks checks = checking::checks_from_environment();
  const Encoder& encoder = frame_.encoder();
  // Only a kernel that is checked for uninitialised values tells the engine what it writes.
  if (!checking::has(checks, checking::Check::uninitialized)) note_unseen_writes(encoder.uses());
  if (checks.none()) return launcher_.launch(launch);
  waits::before_blocking();
  follows_written_bytes = true;
  CheckedLaunch checked(launcher_, checks, pointers_in(signature(), frame_));
  checked.run(launch);
  if (checked.checked_kernels() == 0 || checked.ran_unchecked_kernel())
    note_unseen_writes(encoder.uses());
  checked.finish();
}

[[gnu::hot]] void Call::queue(const Geometry& geometry, Stream& stream) {
  Ordering ordering(stream, frame_.encoder().uses());
  start(geometry, stream, nullptr);
  ordering.note_queued(kernel().build());
}

[[gnu::hot]] void Call::submit(Stream& stream) {
  if (!geometry_) [[unlikely]]
    return;
  if (rarely(stream.recording())) return record(stream);
  usually(device().is_asynchronous()) ? queue(*geometry_, stream) : run_now(*geometry_, stream);
}

[[gnu::noinline]] void Call::run_now(const Geometry& geometry, Stream& stream) {
  waits::before_blocking();
  if (!waits::are_limited()) return queue(geometry, stream);
  device().execute([call = copy(stream), geometry, own = stream.shared_from_this()] {
    call->queue(geometry, *own);
  });
}

std::shared_ptr<Call> Call::copy(Stream& stream) const {
  auto made = std::make_shared<Call>(kernel(), stream);
  made->frame_.set_from(frame_);
  return made;
}

[[gnu::noinline]] void Call::record(Stream& stream) const {
  const auto call = copy(stream);
  const Geometry geometry = geometry_.value_or(Geometry());
  const Encoder& encoder = call->frame_.encoder();
  Step step{signature().name,
            {encoder.uses().begin(), encoder.uses().end()},
            [=](Queue& on) { call->start(geometry, on, nullptr); },
            encoder.hides_uses() || !signature().self_contained};
  const bool can_be_node =
      signature().recordable && (signature().childless || signature().self_contained);
  if (device().is_asynchronous() && !can_be_node) {
    step.kind = Step::Kind::direct;
    step.run = [=](Queue& on) { call->queue(geometry, static_cast<Stream&>(on)); };
  }
  stream.recording()->add(std::move(step));
}

void Call::refuse_host_memory() {
  if (frame_.encoder().host_memory().empty()) return;
  fail(KP_ARGUMENT_ERROR, "{}: a graph takes buffers, got a Host array", signature().text());
}

void Call::call_host(Stream& stream, void* result) {
  const Encoder& encoder = frame_.encoder();
  // It may use the default stream and those that it is given, so they are all put in one order.
  UseLog::Streams others{&device().default_stream()};
  for (const auto& given : encoder.streams()) others.push_back(given.get());
  Stream& main = others.size() > 1 && &stream == others[0] ? *others[1] : stream;
  if (main.is_captured()) {
    refuse_host_memory();
    others.clear();
  }
  for (const SharedBuffer& buffer : encoder.host_memory()) {
    follow_buffer(buffer, nullptr);
    const std::array written{Use{buffer, {.writes = true}}};
    note_work(written);
    note_unseen_writes(written);
  }

  Ordering ordering(main, encoder.uses());
  for (Stream* other : others) other->follow(main);
  main.prepare_for_host_function();
  for (Stream* other : others) other->prepare_for_host_function();
  const auto join = [&] {
    for (Stream* other : others) main.follow(*other);
    ordering.note_queued(kernel().build());
    if (!encoder.host_memory().empty()) main.synchronize();  // a copy may still be using it
  };
  try {
    start({}, main, result);
  } catch (const Error& error) {
    if (error.status() != KP_FATAL_DEVICE_ERROR) join();  // it may have queued work first
    throw;
  }
  join();
}

void Call::record_host(const std::shared_ptr<Call>& call, Recording& graph) {
  call->refuse_host_memory();
  const auto run = [call](Queue& queue) {
    std::vector<std::byte> unused(call->signature().result.size());
    call->call_host(static_cast<Stream&>(queue), unused.data());
  };
  graph.add({call->signature().name, {}, run, true, Step::Kind::host});
}

}  // namespace kp
