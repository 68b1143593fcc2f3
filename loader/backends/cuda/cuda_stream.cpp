#include "backends/cuda/cuda_stream.hpp"

#include <optional>

#include "backends/cuda/cuda_device.hpp"
#include "backends/cuda/descriptors.hpp"
#include "backends/cuda/launch_graph.hpp"
#include "device/releases.hpp"
#include "device/stub_failure.hpp"
#include "device/waits.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

constexpr const char* ordering_streams = "ordering two streams";

/// Unlike a pthread_t, it never passes to a later thread.
uint64_t thread_number() {
  static std::atomic<uint64_t> threads{0};
  thread_local const uint64_t own = ++threads;
  return own;
}

bool is_capturing(CUstream stream) {
  const CaptureState state(stream);
  if (state.is_barred()) return false;
  check_cuda(state.result, "asking about another library's stream");
  return !state.is_clear();
}

const kp_host cuda_host = [] {
  kp_host host = common_host();
  host.launch_cuda = launch_plainly;
  return host;
}();

}  // namespace

CudaStream::CudaStream(Device& device, Context& context, Staging& staging, CUstream stream,
                       Origin origin)
    : Stream(device),
      context_(context),
      staging_(staging),
      stream_(stream),
      origin_(origin),
      thread_(stream == CU_STREAM_PER_THREAD ? thread_number() : 0) {
  foreign_ = origin == Origin::foreign;
  if (foreign_) return;
  keeper_.reset(static_cast<void*>(&context), [&context, stream](void*) {
    if (stream) release_quietly(context, [stream] { Driver::get().stream_destroy(stream); });
  });
}

/// No handle names another thread's stream. CUDA's default stream is in order with it both ways,
/// and with the caller's own, so it stands in, unless the caller is capturing its own.
[[gnu::noinline]] CUstream CudaStream::per_thread_handle() const {
  if (thread_ == thread_number()) return stream_;
  const ContextScope scope(context_);
  return is_capturing(stream_) ? stream_ : CU_STREAM_LEGACY;
}

CUstream CudaStream::usable_handle() const {
  CUstream stream = handle();
  if (!stream || stream == CU_STREAM_LEGACY) refuse_if_default_stream_is_barred();
  return stream;
}

void* CudaStream::lend() {
  if (origin_ == Origin::blocking && !foreign_.exchange(true)) mark_use();
  return stream_;
}

int CudaStream::priority() const {
  const RelaxedScope scope(context_);
  int priority = 0;
  check_cuda(Driver::get().stream_priority(stream_, &priority), "reading a stream's priority");
  return priority;
}

void CudaStream::refuse_if_captured(const char* action) {
  if (is_captured()) fail(KP_ARGUMENT_ERROR, "cannot {} a stream that is being captured", action);
}

bool CudaStream::done() {
  refuse_if_captured("wait for");
  const RelaxedScope scope(context_);
  return is_done(Driver::get().stream_query(usable_handle()));
}

bool CudaStream::uses_done() {
  if (is_foreign()) return fence().done();
  const RelaxedScope scope(context_);
  return (stream_ || !default_stream_is_barred()) && is_done(Driver::get().stream_query(stream_));
}

void CudaStream::block() {
  refuse_if_captured("wait for");
  const RelaxedScope scope(context_);
  if (handle() != stream_) mark_use();  // the stand-in's work follows the other thread's
  check_cuda(Driver::get().stream_synchronize(usable_handle()), "waiting for a stream");
}

std::shared_ptr<Event> CudaStream::mark(bool timed) {
  const ContextScope scope(context_);
  const auto use = timed ? CudaEvent::Use::timing : CudaEvent::Use::mark;
  auto event = std::make_shared<CudaEvent>(device(), context_, use);
  check_cuda(Driver::get().event_record(CudaEvent::of(*event), usable_handle()),
             "recording an event");
  return event;
}

void CudaStream::wait(Event& event) {
  if (is_captured()) {
    fail(KP_ARGUMENT_ERROR,
         "a stream that is being captured cannot wait for work outside the capture. Wait before "
         "it begins.");
  }
  wait_in_any_state(event);
}

void CudaStream::wait_in_any_state(Event& event) {
  const ContextScope scope(context_);
  check_cuda(Driver::get().stream_wait(usable_handle(), CudaEvent::of(event), 0), ordering_streams);
}

CudaEvent& CudaStream::fence() {
  const std::scoped_lock guard(lock_);
  if (!fence_) fence_ = std::make_unique<CudaEvent>(device(), context_, CudaEvent::Use::other);
  return *fence_;
}

void CudaStream::mark_use() {
  const ContextScope scope(context_);
  check_cuda(Driver::get().event_record(CudaEvent::of(fence()), usable_handle()), ordering_streams);
}

/// An event on the default stream would also put all blocking streams in a row.
bool CudaStream::is_in_order_with(const CudaStream& other) const {
  if (&other.context_ != &context_) return false;
  return (other.stream_ == stream_ && other.thread_ == thread_) ||
         (origin_ == Origin::legacy && other.origin_ == Origin::blocking) ||
         (origin_ == Origin::blocking && other.origin_ == Origin::legacy);
}

void CudaStream::follow(Stream& stream) {
  auto& other = static_cast<CudaStream&>(stream);
  if (is_in_order_with(other)) return;
  // Its fence must never become part of a capture.
  if (other.is_captured() || (is_captured() && other.has_joined_capture())) {
    if (origin_ == Origin::legacy) other.refuse_if_captured("make the default stream wait for");
    wait_in_any_state(*other.mark(false));
    return;
  }
  other.mark_use();
  wait(other.fence());
}

void CudaStream::follow_uses(Stream& stream) {
  auto& other = static_cast<CudaStream&>(stream);
  // A foreign stream may be gone, and its address be another's.
  if (other.origin_ != Origin::foreign && is_in_order_with(other)) return;
  if (!other.is_foreign()) other.mark_use();
  wait_in_any_state(other.fence());
}

bool CudaStream::is_captured() { return is_foreign() && has_joined_capture(); }

bool CudaStream::has_joined_capture() {
  const ContextScope scope(context_);
  return is_capturing(stream_);
}

void CudaStream::keep_for_capture(const std::shared_ptr<void>& object) {
  constexpr const char* doing = "tying a launch to a captured graph";
  const RelaxedScope scope(context_);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  check_cuda(Driver::get().capture_info(handle(), &status, nullptr, &graph, nullptr, nullptr),
             doing);
  // This runs on a thread of the driver's, which must not call CUDA.
  const auto let_go = [](void* data) {
    releases::after(nullptr, [data] { delete static_cast<std::shared_ptr<void>*>(data); });
  };
  CUuserObject holder = nullptr;
  check_cuda(Driver::get().user_object_create(&holder, new std::shared_ptr<void>(object), let_go, 1,
                                              CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
             doing);
  check_cuda(Driver::get().graph_retain(graph, holder, 1, CU_GRAPH_USER_OBJECT_MOVE), doing);
}

[[gnu::hot, gnu::flatten]] void CudaStream::run(kp_launch& launch, const StubCall& call) {
  const ContextScope scope(context_);
  if (const int left = launches_to_check_.load(std::memory_order_relaxed); usually(left > 0)) {
    launches_to_check_.store(left - 1, std::memory_order_relaxed);
  } else {
    check_backlog();
  }
  // To code that is built with --default-stream per-thread, null would mean another stream.
  CUstream stream = handle();
  launch.stream = stream ? stream : CU_STREAM_LEGACY;
  note_launch(launch.name);
  auto* owners = static_cast<CudaStream*>(call.owners());
  if (rarely(owners) && !is_in_order_with(*owners)) return start_within(*owners, launch, call);
  start(launch, call);
}

CUevent CudaStream::start(kp_launch& launch, const StubCall& call) {
  auto* graph = static_cast<LaunchGraph*>(call.shortcut());
  const bool is_marked = is_foreign();
  if (usually(graph) && usually(thread_ == 0) &&
      usually(
          graph->try_run(launch, call, {static_cast<CUstream>(launch.stream), keeper_, is_marked})))
    return is_marked ? graph->end() : nullptr;
  launch.host = &cuda_host;
  check_stub(launch, rarely(!launch.function) ? call_host_code(launch, call)
                     : call.forwarded()       ? launch_plainly(&launch, call.forwarded())
                                              : call(launch));
  return nullptr;
}

[[gnu::noinline, gnu::flatten]] void CudaStream::start_within(CudaStream& owners, kp_launch& launch,
                                                              const StubCall& call) {
  const Driver& driver = Driver::get();
  CUstream own = usable_handle();
  CUstream theirs = owners.usable_handle();
  CUevent before = owners.fence().handle();
  check_cuda(driver.event_record(before, theirs), ordering_streams);
  check_cuda(driver.stream_wait(own, before, 0), ordering_streams);
  CUevent after = start(launch, call);
  if (!after) check_cuda(driver.event_record(after = fence().handle(), own), ordering_streams);
  check_cuda(driver.stream_wait(theirs, after, 0), ordering_streams);
}

/// The driver blocks once a stream has about 1,000 launches queued. So a call that must not block
/// is declined while the stream has yet to reach the mark of the check before.
[[gnu::noinline]] void CudaStream::check_backlog() {
  if (waits::are_forbidden() && !is_captured()) {
    const auto mark_before = (void(std::scoped_lock(lock_)), backlog_mark_);
    is_behind_ = mark_before && !mark_before->done();
    if (is_behind_) throw waits::WouldBlock();
    auto next = mark(false);
    const std::scoped_lock guard(lock_);
    backlog_mark_.swap(next);
  }
  if (!is_behind_) launches_to_check_ = launches_between_checks;
}

/// Host code may start its own CUDA runtime, allocate or wait.
[[gnu::noinline]] int32_t CudaStream::call_host_code(const kp_launch& launch,
                                                     const StubCall& call) {
  std::optional<RelaxedMode> mode;
  if (!is_captured()) mode.emplace();
  return call(launch);
}

void CudaStream::copy(const Transfer& transfer) {
  constexpr const char* doing = "copying a buffer";
  const RelaxedScope scope(context_);
  const Transfer::Side& to = transfer.to;
  const Transfer::Side& from = transfer.from;
  CUstream stream = usable_handle();
  const bool peers = transfer.by_peer_copy && to.device && from.device;
  const Driver& driver = Driver::get();
  if (peers && transfer.is_flat()) {
    check_cuda(driver.copy_to_peer(device_address(to.address), context_of(*to.device),
                                   device_address(from.address), context_of(*from.device),
                                   transfer.width, stream),
               doing);
  } else if (peers) {
    auto parameters = describe_copy<CUDA_MEMCPY3D_PEER>(transfer);
    parameters.dstContext = context_of(*to.device);
    parameters.srcContext = context_of(*from.device);
    check_cuda(driver.copy_box_to_peer(&parameters, stream), doing);
  } else if (transfer.is_flat()) {
    check_cuda(driver.copy(device_address(to.address), device_address(from.address), transfer.width,
                           stream),
               doing);
  } else {
    const auto parameters = describe_copy<CUDA_MEMCPY3D>(transfer);
    check_cuda(driver.copy_box(&parameters, stream), doing);
  }
}

bool CudaStream::copy_with_host(const Transfer& transfer, bool may_linger) {
  constexpr const char* doing = "copying a buffer";
  const Transfer::Side& to = transfer.to;
  const Transfer::Side& from = transfer.from;
  const bool plain = transfer.is_flat() && (to.device || from.device);
  if (plain && staging_.suits(transfer)) {
    synchronize();
    if (staging_.copy(transfer)) return true;
  }
  if (!plain || origin_ != Origin::legacy || (to.device && !may_linger))
    return Stream::copy_with_host(transfer, false);
  // On the default stream, one call does for a copy and a wait.
  const RelaxedScope scope(context_);
  refuse_if_default_stream_is_barred();
  const auto on_gpu = device_address(to.device ? to.address : from.address);
  if (to.device) {
    check_cuda(Driver::get().upload(on_gpu, from.address, transfer.width), doing);
    return false;
  }
  pass([&] { check_cuda(Driver::get().download(to.address, on_gpu, transfer.width), doing); });
  return true;
}

void CudaStream::set(std::byte* address, uint32_t word, size_t word_size, size_t count) {
  constexpr const char* doing = "filling a buffer";
  const ContextScope scope(context_);
  const auto at = device_address(address);
  CUstream stream = usable_handle();
  if (word_size == 1) {
    check_cuda(Driver::get().set_8(at, static_cast<uint8_t>(word), count, stream), doing);
  } else if (word_size == 2) {
    check_cuda(Driver::get().set_16(at, static_cast<uint16_t>(word), count, stream), doing);
  } else {
    check_cuda(Driver::get().set_32(at, word, count, stream), doing);
  }
}

}  // namespace kp
