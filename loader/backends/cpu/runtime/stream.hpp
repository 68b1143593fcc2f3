#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "backends/cpu/runtime/backlog.hpp"
#include "backends/cpu/runtime/object.hpp"
#include "backends/cpu/runtime/work.hpp"

namespace kp::runtime {

struct Capture;

/// How far a stream or an event has come in a capture.
struct CapturePoint {
  std::shared_ptr<Capture> capture;  ///< null outside one
  std::vector<cudaGraphNode_t> dependencies;
};

/// Launch attributes that a stream or a node has been given. Most are only kept to be read back.
using LaunchAttributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

/// It has no queue of its own: work is performed, or captured, when it is submitted.
struct Stream final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidResourceHandle;
  using Object::Object;
  void on_reset() override;

  unsigned flags = cudaStreamDefault;
  Ticket ticket = 0;             ///< of the backlog when it was last given work
  bool belongs_to_user = false;  ///< who may destroy it
  LaunchAttributes attributes;
  CapturePoint point;
  std::vector<cudaGraphEdgeData> plain_edges;  ///< what cudaStreamGetCaptureInfo points to
};

struct Event final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidResourceHandle;

  unsigned flags = cudaEventDefault;
  Ticket ticket = 0;  ///< of the backlog when it was last recorded
  std::optional<std::chrono::steady_clock::time_point> time;
  CapturePoint point;  ///< if its latest record was captured
};

/// Records an event or waits for one, as its type says.
struct EventWork final : Work {
  EventWork(cudaGraphNodeType its_type, cudaEvent_t handle)
      : Work(its_type), event(find<Event>(handle)) {}
  void run() const override;

  std::shared_ptr<Event> event;
};

/// Also takes the handles of default streams.
std::shared_ptr<Stream> find_stream(cudaStream_t handle);

/// The same, for giving it work, which a capture may forbid.
std::shared_ptr<Stream> use_stream(cudaStream_t handle);

/// Makes one of the loader's streams valid here. Host code may keep it from call to call.
void adopt_stream(cudaStream_t handle);

/// Performs the work, or adds it to the stream's capture.
void submit(cudaStream_t stream, const WorkPtr& work);

void record_event(cudaEvent_t event, cudaStream_t stream);

}  // namespace kp::runtime
