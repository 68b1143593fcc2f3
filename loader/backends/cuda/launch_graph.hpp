#pragma once

#include "backends/cuda/cuda_event.hpp"
#include "device/device.hpp"
#include "model/devices.hpp"

namespace kp {

/// What the launch graphs of one GPU share.
class LaunchGraphs : boost::noncopyable {
 public:
  LaunchGraphs(Device& device, Context& context, const Gpu& gpu);

  /// As Device::prepare_shortcut.
  std::unique_ptr<Shortcut> make(const ReadyKernel& kernel, size_t parameters, size_t bytes);

 private:
  friend class LaunchGraph;

  /// Counts a launch, and says whether the latest ones have all been this thread's. The driver
  /// takes several threads' plain launches side by side, and their graphs in turn.
  bool is_one_threads();

  Device& device_;
  Context& context_;
  bool are_wanted_;
  std::atomic<int> count_{0};
  std::atomic<const void*> last_thread_{nullptr};
  std::atomic<int> launches_to_calm_{0};
};

/// A CUDA graph of one kernel. The driver sets that node's arguments and launches the graph in
/// about half the time that it takes for a plain launch.
///
/// CUDA runs a graph's launches in order, whatever their streams. So it serves one stream at a
/// time, and moves to another only once its launches are done.
class LaunchGraph final : public Shortcut, private kp_host {
 public:
  struct Target {
    CUstream handle;
    const std::shared_ptr<void>& keeper;  ///< of the handle; null if another library may destroy it
    bool is_foreign;
  };

  explicit LaunchGraph(LaunchGraphs& all);
  ~LaunchGraph() override;

  /// False if the driver has no room for it.
  bool instantiate(const ReadyKernel& kernel, size_t parameters);
  /// As Queue::run, inside a ContextScope. False if it has done nothing.
  bool try_run(kp_launch& launch, const StubCall& call, const Target& stream);
  /// It is recorded after each launch on a foreign stream.
  [[nodiscard]] CUevent end() const { return end_.handle(); }

 private:
  static int32_t replay(const kp_launch* launch, void** arguments);
  [[nodiscard]] bool suits(const Target& stream) const;
  bool move_to(const Target& stream);

  LaunchGraphs& all_;
  CUcontext context_;
  CUgraph graph_ = nullptr;
  CUgraphNode node_ = nullptr;
  CUgraphExec executable_ = nullptr;
  UnguardedLock lock_;
  CUstream stream_ = nullptr;
  std::shared_ptr<void> keeper_;
  int launches_to_move_ = 0;  ///< before it next asks the driver whether it can
  bool is_marked_ = true;     ///< whether `end_` comes after all its launches
  CudaEvent end_;
};

}  // namespace kp
