#pragma once

#include "launch/frame.hpp"
#include "library/build.hpp"

namespace kp {

/// Checks the sizes of a launch with the arguments that `encoder` has stored. None if there is no
/// thread to run.
std::optional<Geometry> plan_launch(const Launcher& launcher, const Encoder& encoder,
                                    const kp_launch_options& options);

/// One call of a kernel or a host function on one device: its frame and its sizes.
class Call {
 public:
  /// With a frame of its own, for the device of `stream`. It keeps its code and its buffers alive.
  Call(Kernel& kernel, Stream& stream)
      : launcher_(kernel.launcher(stream.device())),
        kept_(new Kept{kernel.share(), {kernel.signature(), stream}}),
        frame_(kept_->frame) {}
  /// With the caller's frame, which has been set. The caller keeps that and the code alive.
  /// `owners` is as StubCall's.
  Call(const Launcher& launcher, Frame& frame, const kp_launch_options& options,
       Stream* owners = nullptr)
      : launcher_(launcher),
        frame_(frame),
        geometry_(plan_launch(launcher, frame.encoder(), options)),
        owners_(owners) {}
  /// The same, with sizes that have been checked.
  Call(const Launcher& launcher, Frame& frame, const std::optional<Geometry>& geometry,
       StubArguments* from_stub)
      : launcher_(launcher), frame_(frame), geometry_(geometry), from_stub_(from_stub) {}

  [[nodiscard]] const Launcher& launcher() const { return launcher_; }
  [[nodiscard]] Kernel& kernel() const { return launcher_.kernel(); }
  [[nodiscard]] const Signature& signature() const { return launcher_.signature(); }
  [[nodiscard]] Device& device() const { return launcher_.device(); }
  [[nodiscard]] Frame& frame() { return frame_; }

  /// Checks the sizes of a kernel's launch, once the frame is set.
  void plan(const kp_launch_options& options) {
    geometry_ = plan_launch(launcher_, frame_.encoder(), options);
  }
  /// None if there is no thread to run.
  [[nodiscard]] const std::optional<Geometry>& geometry() const { return geometry_; }

  /// Launches or records the kernel. Work that outlasts this gets a copy of it.
  void submit(Stream& stream);

  /// Calls the host function. `result` has room for its value.
  void call_host(Stream& stream, void* result);
  static void record_host(const std::shared_ptr<Call>& call, Recording& graph);

 private:
  struct Kept {
    std::shared_ptr<Kernel> kernel;
    Frame frame;
  };

  [[nodiscard]] std::shared_ptr<Call> copy(Stream& stream) const;
  void record(Stream& stream) const;
  /// On a device that is not asynchronous.
  void run_now(const Geometry& geometry, Stream& stream);
  /// Starts the kernel in order with the other uses of its memory.
  void queue(const Geometry& geometry, Stream& stream);
  void start(const Geometry& geometry, Queue& queue, void* result);
  /// Checks it, if KERNPORT_CHECK says so.
  void run_on_cpu(const Launch& launch);
  void refuse_host_memory();
  /// Also notes the places where this call may leave such an address for a later one.
  bool has_bare_addresses();

  const Launcher& launcher_;
  RarelyOwned<Kept> kept_;
  Frame& frame_;
  std::optional<Geometry> geometry_;
  StubArguments* from_stub_ = nullptr;
  Stream* owners_ = nullptr;
};

}  // namespace kp
