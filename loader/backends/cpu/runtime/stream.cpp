#include "backends/cpu/runtime/stream.hpp"

#include <algorithm>

#include "backends/cpu/runtime/capture.hpp"

namespace kp::runtime {
namespace {

constexpr int greatest_priority = -5;

/// The handle of the stream that cudaStreamPerThread means on this thread.
thread_local cudaStream_t thread_stream = nullptr;

struct StreamCallback final : Work {
  StreamCallback(cudaStream_t its_stream, cudaStreamCallback_t its_function, void* its_data)
      : Work(cudaGraphNodeTypeHost), stream(its_stream), function(its_function), data(its_data) {}

  void run() const override {
    const Unlocked unlocked;
    function(stream, cudaSuccess, data);
  }

  cudaStream_t stream;
  cudaStreamCallback_t function;
  void* data;
};

bool is_legacy(cudaStream_t handle) {
  return handle == cudaStreamLegacy || (!handle && !has_per_thread_default());
}

void create_stream(cudaStream_t* handle, unsigned flags, int priority) {
  require(handle);
  require_flags(flags, cudaStreamNonBlocking);
  const auto stream = create<Stream>();
  stream->flags = flags;
  stream->belongs_to_user = true;
  stream->attributes[cudaLaunchAttributePriority].priority =
      std::clamp(priority, greatest_priority, 0);
  *handle = stream->handle<cudaStream_t>();
}

/// What a call that waits for the stream must wait for. A blocking stream may follow any other.
Ticket ticket_of_stream(cudaStream_t handle) {
  const auto stream = use_stream(handle);
  refuse_if_capturing(*stream);
  refuse_if_strict_capture();
  return stream->flags == cudaStreamNonBlocking ? stream->ticket : latest_ticket();
}

cudaLaunchAttributeValue& stream_attribute(Stream& stream, cudaLaunchAttributeID id) {
  require(id == cudaLaunchAttributeAccessPolicyWindow || id == cudaLaunchAttributePriority ||
          id == cudaLaunchAttributeSynchronizationPolicy ||
          id == cudaLaunchAttributeMemSyncDomain || id == cudaLaunchAttributeMemSyncDomainMap);
  return stream.attributes[id];
}

}  // namespace

void Stream::on_reset() {
  if (point.capture) end_capture(*this);
  if (belongs_to_user) destroy();
}

std::shared_ptr<Stream> find_stream(cudaStream_t handle) {
  if (is_legacy(handle)) {
    handle = cudaStreamLegacy;
    adopt_stream(handle);
  } else if (!handle || handle == cudaStreamPerThread) {
    if (!thread_stream) thread_stream = create<Stream>()->handle<cudaStream_t>();
    handle = thread_stream;
  }
  return find<Stream>(handle);
}

std::shared_ptr<Stream> use_stream(cudaStream_t handle) {
  if (is_legacy(handle)) refuse_if_blocking_capture();
  return find_stream(handle);
}

void adopt_stream(cudaStream_t handle) {
  if (handle && !find_or_null<Stream>(handle)) create<Stream>(handle);
}

void submit(cudaStream_t stream, const WorkPtr& work) {
  const auto found = use_stream(stream);
  if (found->point.capture) {
    capture_work(*found, work);
  } else {
    perform(work);
    found->ticket = latest_ticket();
  }
}

STAND_IN(cudaStreamCreate, cudaStream_t* stream) { create_stream(stream, cudaStreamDefault, 0); }

STAND_IN(cudaStreamCreateWithFlags, cudaStream_t* stream, unsigned flags) {
  create_stream(stream, flags, 0);
}

STAND_IN(cudaStreamCreateWithPriority, cudaStream_t* stream, unsigned flags, int priority) {
  create_stream(stream, flags, priority);
}

STAND_IN_TO_RELEASE(cudaStreamDestroy, cudaStream_t handle) {
  const auto stream = find<Stream>(handle);
  require(stream->belongs_to_user, Stream::invalid);
  if (is_capture_origin(*stream)) end_capture(*stream);
  stream->destroy();
}

STAND_IN(cudaDeviceGetStreamPriorityRange, int* least, int* greatest) {
  set_if_given(least, 0);
  set_if_given(greatest, greatest_priority);
}

STAND_IN(cudaStreamGetPriority, cudaStream_t stream, int* priority) {
  pointee(priority) = find_stream(stream)->attributes[cudaLaunchAttributePriority].priority;
}

STAND_IN(cudaStreamGetFlags, cudaStream_t stream, unsigned* flags) {
  pointee(flags) = find_stream(stream)->flags;
}

STAND_IN(cudaStreamGetId, cudaStream_t stream, unsigned long long* id) {
  pointee(id) = find_stream(stream)->handle<unsigned long long>();
}

STAND_IN(cudaStreamGetDevice, cudaStream_t stream, int* device) {
  find_stream(stream);
  pointee(device) = 0;
}

STAND_IN(cudaStreamGetAttribute, cudaStream_t stream, cudaLaunchAttributeID id,
         cudaLaunchAttributeValue* value) {
  pointee(value) = stream_attribute(*find_stream(stream), id);
}

STAND_IN(cudaStreamSetAttribute, cudaStream_t stream, cudaLaunchAttributeID id,
         const cudaLaunchAttributeValue* value) {
  stream_attribute(*find_stream(stream), id) = pointee(value);
}

STAND_IN(cudaStreamCopyAttributes, cudaStream_t to, cudaStream_t from) {
  find_stream(to)->attributes = find_stream(from)->attributes;
}

STAND_IN(cudaStreamSynchronize, cudaStream_t stream) { synchronize(ticket_of_stream(stream)); }

STAND_IN(cudaStreamQuery, cudaStream_t stream) {
  require(is_finished(ticket_of_stream(stream)), cudaErrorNotReady);
}

STAND_IN(cudaLaunchHostFunc, cudaStream_t stream, cudaHostFn_t function, void* data) {
  submit(stream, std::make_shared<HostFunction>(cudaHostNodeParams{function, data}));
}

STAND_IN(cudaStreamAddCallback, cudaStream_t stream, cudaStreamCallback_t callback, void* data,
         unsigned flags) {
  require(callback && flags == 0);
  refuse_if_capturing(*use_stream(stream));
  submit(stream, std::make_shared<StreamCallback>(stream, callback, data));
}

}  // namespace kp::runtime
