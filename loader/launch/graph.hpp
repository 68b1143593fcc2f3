#pragma once

#include "launch/data_flow.hpp"

namespace kp {

/// Recorded steps, and once it is finished, the means to replay them.
class Graph final : public Recording, public std::enable_shared_from_this<Graph> {
 public:
  static constexpr HandleKind handle_kind = HandleKind::graph;

  Graph(Device& device, bool overlap) : device_(device), overlap_(overlap) {}

  [[nodiscard]] Device& device() const { return device_; }
  /// A stream whose work goes to this graph.
  std::shared_ptr<Stream> make_recorder();

  void add(Step step) override;
  void finish();
  void launch(size_t part, const std::shared_ptr<Stream>& stream);
  std::string to_dot();

 private:
  /// A run of nodes that the device replays as one, or else a single step of another kind.
  struct Stage {
    const Step* single = nullptr;
    std::vector<Use> uses;
    Replay replay;
  };

  Stage compile(size_t begin, size_t end, const Dependencies& dependencies);
  void run(const Stage& stage, const std::shared_ptr<Stream>& stream);
  void run_part(size_t part, const std::shared_ptr<Stream>& stream);

  Device& device_;
  bool overlap_;
  SpinLock lock_;
  std::atomic<bool> finished_{false};
  std::vector<Step> steps_;
  std::vector<std::vector<Stage>> parts_;
};

}  // namespace kp
