#include "backends/cpu/runtime/capture.hpp"

#include <algorithm>
#include <span>

namespace kp::runtime {
namespace {

struct ActiveCaptures : std::vector<std::shared_ptr<Capture>> {};

unsigned long long latest_capture_id = 0;
thread_local cudaStreamCaptureMode thread_capture_mode = cudaStreamCaptureModeGlobal;

void require_active(const Capture& capture) {
  require(capture.status == cudaStreamCaptureStatusActive, cudaErrorStreamCaptureInvalidated);
}

void add_dependencies(Stream& stream, std::span<const cudaGraphNode_t> more) {
  auto& dependencies = stream.point.dependencies;
  for (cudaGraphNode_t node : more) {
    if (std::ranges::count(dependencies, node) == 0) dependencies.push_back(node);
  }
}

void begin_capture(cudaStream_t handle, const std::shared_ptr<Graph>& graph, bool owns_graph,
                   cudaStreamCaptureMode mode) {
  const auto stream = find_stream(handle);
  require(mode <= cudaStreamCaptureModeRelaxed);
  require(stream->handle<cudaStream_t>() != cudaStreamLegacy, cudaErrorStreamCaptureUnsupported);
  require(!stream->point.capture, cudaErrorIllegalState);
  const auto capture =
      std::make_shared<Capture>(Capture{++latest_capture_id, graph, owns_graph, mode});
  capture->streams.push_back(stream);
  lasting<ActiveCaptures>().push_back(capture);
  stream->point = {capture};
}

/// Whether the origin comes after the work of every other stream.
bool is_joined(const Capture& capture) {
  const Graph& graph = *capture.graph;
  const std::vector<bool> reached = graph.ancestors_of(capture.streams[0]->point.dependencies);
  return std::ranges::all_of(std::span(capture.streams).subspan(1), [&](const auto& stream) {
    return std::ranges::all_of(stream->point.dependencies, [&](cudaGraphNode_t node) {
      return reached[graph.node(node).index];
    });
  });
}

bool has_blocking_stream(const Capture& capture) {
  return std::ranges::any_of(capture.streams,
                             [](const auto& stream) { return stream->flags == cudaStreamDefault; });
}

cudaStreamCaptureStatus status_of(const Stream& stream) {
  if (stream.handle<cudaStream_t>() == cudaStreamLegacy) {
    for (const auto& capture : lasting<ActiveCaptures>())
      require(!has_blocking_stream(*capture), cudaErrorStreamCaptureImplicit);
  }
  return stream.point.capture ? stream.point.capture->status : cudaStreamCaptureStatusNone;
}

}  // namespace

Node& capture_work(Stream& stream, const WorkPtr& work) {
  CapturePoint& point = stream.point;
  require_active(*point.capture);
  Node& node = point.capture->graph->add(work, point.dependencies);
  point.dependencies = {node.handle<cudaGraphNode_t>()};
  return node;
}

void wait_in_capture(const std::shared_ptr<Stream>& stream, const Event& event) {
  const std::shared_ptr<Capture> own = stream->point.capture;
  const std::shared_ptr<Capture> theirs = event.point.capture;
  if (own) require_active(*own);
  if (!theirs) {
    if (own && event.time) invalidate(*own, cudaErrorStreamCaptureIsolation);
    return;
  }
  require(theirs->status != cudaStreamCaptureStatusNone);
  require_active(*theirs);
  if (stream->handle<cudaStream_t>() == cudaStreamLegacy)
    invalidate(*theirs, cudaErrorStreamCaptureImplicit);
  if (own && own != theirs) {
    theirs->status = cudaStreamCaptureStatusInvalidated;
    invalidate(*own, cudaErrorStreamCaptureMerge);
  }
  if (!own) {
    theirs->streams.push_back(stream);
    stream->point.capture = theirs;
  }
  add_dependencies(*stream, event.point.dependencies);
}

bool is_capture_origin(const Stream& stream) {
  return stream.point.capture && stream.point.capture->streams[0].get() == &stream;
}

void end_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.point.capture;
  for (const auto& each : std::exchange(capture->streams, {})) each->point = {};
  capture->status = cudaStreamCaptureStatusNone;
  capture->graph = nullptr;
  std::erase(lasting<ActiveCaptures>(), capture);
}

void invalidate(Capture& capture, cudaError_t error) {
  capture.status = cudaStreamCaptureStatusInvalidated;
  refuse(error);
}

void refuse_if_capturing(const Stream& stream) {
  if (!stream.point.capture) return;
  require_active(*stream.point.capture);
  invalidate(*stream.point.capture, cudaErrorStreamCaptureUnsupported);
}

void refuse_if_any_capture() {
  for (const auto& capture : lasting<ActiveCaptures>())
    invalidate(*capture, cudaErrorStreamCaptureUnsupported);
}

void refuse_if_blocking_capture() {
  for (const auto& capture : lasting<ActiveCaptures>()) {
    if (has_blocking_stream(*capture)) invalidate(*capture, cudaErrorStreamCaptureImplicit);
  }
}

void refuse_if_strict_capture() {
  if (thread_capture_mode == cudaStreamCaptureModeRelaxed) return;
  for (const auto& capture : lasting<ActiveCaptures>()) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != cudaStreamCaptureModeRelaxed
                             : capture->mode == cudaStreamCaptureModeGlobal &&
                                   thread_capture_mode == cudaStreamCaptureModeGlobal;
    if (forbids) invalidate(*capture, cudaErrorStreamCaptureUnsupported);
  }
}

STAND_IN(cudaStreamBeginCapture, cudaStream_t stream, cudaStreamCaptureMode mode) {
  begin_capture(stream, std::make_shared<Graph>(), true, mode);
}

STAND_IN(cudaStreamBeginCaptureToGraph, cudaStream_t stream, cudaGraph_t handle,
         const cudaGraphNode_t* dependencies, const cudaGraphEdgeData* /*edges*/, size_t count,
         cudaStreamCaptureMode mode) {
  const auto graph = find<Graph>(handle);
  const auto nodes = graph->checked_nodes(dependencies, count);
  begin_capture(stream, graph, false, mode);
  add_dependencies(*find_stream(stream), nodes);
}

STAND_IN_TO_RELEASE(cudaStreamEndCapture, cudaStream_t handle, cudaGraph_t* result) {
  set_if_given(result, nullptr);
  const auto stream = find_stream(handle);
  const std::shared_ptr<Capture> capture = stream->point.capture;
  require(capture != nullptr, cudaErrorIllegalState);
  if (!is_capture_origin(*stream)) invalidate(*capture, cudaErrorStreamCaptureUnmatched);
  const std::shared_ptr<Graph> graph = capture->graph;
  cudaError_t error = cudaSuccess;
  if (capture->mode != cudaStreamCaptureModeRelaxed &&
      capture->thread != std::this_thread::get_id()) {
    error = cudaErrorStreamCaptureWrongThread;
  } else if (capture->status != cudaStreamCaptureStatusActive) {
    error = cudaErrorStreamCaptureInvalidated;
  } else if (!is_joined(*capture)) {
    error = cudaErrorStreamCaptureUnjoined;
  }
  end_capture(*stream);
  require(error == cudaSuccess, error);
  if (result && capture->owns_graph) graph->retain();
  set_if_given(result, graph->handle<cudaGraph_t>());
}

STAND_IN(cudaStreamIsCapturing, cudaStream_t stream, cudaStreamCaptureStatus* status) {
  pointee(status) = status_of(*find_stream(stream));
}

STAND_IN(cudaStreamGetCaptureInfo, cudaStream_t handle, cudaStreamCaptureStatus* status,
         unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
         const cudaGraphEdgeData** edges, size_t* count) {
  const auto stream = find_stream(handle);
  pointee(status) = status_of(*stream);
  if (*status != cudaStreamCaptureStatusActive) return;
  const CapturePoint& point = stream->point;
  set_if_given(id, point.capture->id);
  set_if_given(graph, point.capture->graph->handle<cudaGraph_t>());
  set_if_given(dependencies, point.dependencies.data());
  set_if_given(count, point.dependencies.size());
  stream->plain_edges.resize(point.dependencies.size());
  set_if_given(edges, stream->plain_edges.data());
}

STAND_IN(cudaStreamUpdateCaptureDependencies, cudaStream_t handle, cudaGraphNode_t* dependencies,
         const cudaGraphEdgeData* /*edges*/, size_t count, unsigned flags) {
  require_flags(flags, cudaStreamSetCaptureDependencies);
  const auto stream = find_stream(handle);
  CapturePoint& point = stream->point;
  require(point.capture != nullptr, cudaErrorIllegalState);
  require_active(*point.capture);
  // A copy, since they may be the very ones that cudaStreamGetCaptureInfo gave.
  const auto nodes = point.capture->graph->checked_nodes(dependencies, count);
  if (flags == cudaStreamSetCaptureDependencies) point.dependencies.clear();
  add_dependencies(*stream, nodes);
}

STAND_IN_DESPITE_FAULT(cudaThreadExchangeStreamCaptureMode, cudaStreamCaptureMode* mode) {
  require(pointee(mode) <= cudaStreamCaptureModeRelaxed);
  std::swap(*mode, thread_capture_mode);
}

}  // namespace kp::runtime
