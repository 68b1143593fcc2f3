#pragma once

#include <thread>

#include "backends/cpu/runtime/graph.hpp"
#include "backends/cpu/runtime/stream.hpp"

namespace kp::runtime {

/// The recording of a graph from one stream, and from those that wait for its events.
struct Capture {
  unsigned long long id;
  std::shared_ptr<Graph> graph;
  bool owns_graph;
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;  ///< none, once it has ended
  std::vector<std::shared_ptr<Stream>> streams;                    ///< its origin first
};

/// Adds a node after the stream's dependencies. The stream must be capturing.
Node& capture_work(Stream& stream, const WorkPtr& work);

/// What waiting for an event means to captures. Outside them, the event is already complete.
void wait_in_capture(const std::shared_ptr<Stream>& stream, const Event& event);

bool is_capture_origin(const Stream& stream);

/// Takes all streams out of the capture that this one is in.
void end_capture(Stream& stream);

/// Refuses the call with `error`, and spoils the capture.
[[noreturn]] void invalidate(Capture& capture, cudaError_t error);

// Each of these refuses what a capture forbids, and invalidates that capture.

void refuse_if_capturing(const Stream& stream);
void refuse_if_any_capture();
/// For the legacy stream, which would have to wait for a blocking stream that is capturing.
void refuse_if_blocking_capture();
/// For calls such as cudaMalloc, which only the relaxed mode allows.
void refuse_if_strict_capture();

}  // namespace kp::runtime
