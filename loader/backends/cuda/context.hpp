#pragma once

#include <array>
#include <atomic>
#include <boost/noncopyable.hpp>
#include <exception>

#include "cuda/driver.hpp"
#include "cuda/fork.hpp"
#include "support/spin_lock.hpp"

namespace kp {

/// Making and destroying an event takes as long as recording it.
class SpareEvents {
 public:
  /// Null if there is none.
  CUevent take() {
    const std::scoped_lock guard(lock_);
    return count_ > 0 ? events_[--count_] : nullptr;
  }
  /// False if there are enough.
  bool give(CUevent event) {
    const std::scoped_lock guard(lock_);
    if (count_ == events_.size()) return false;
    events_[count_++] = event;
    return true;
  }

 private:
  SpinLock lock_;
  std::array<CUevent, 32> events_{};
  size_t count_ = 0;
};

/// A GPU's primary context, which it shares with every copy of the CUDA runtime in the process. It
/// is started on first use, so that listing the GPUs takes none of their memory.
class Context {
 public:
  explicit Context(int index) : index_(index) {}

  /// Fails after a fork, or after another library has reset the GPU.
  CUcontext get();
  [[nodiscard]] bool is_started() const { return context_ != nullptr; }
  [[nodiscard]] bool is_lost() const;
  /// Whether it is the thread's context, and still usable. One that has none gets a driver's error.
  [[nodiscard]] bool is_current() const;

  SpareEvents spare_events;

 private:
  CUcontext start();

  int index_;
  SpinLock lock_;
  unsigned long long id_ = 0;
  std::atomic<CUcontext> context_{nullptr};
};

/// Makes a context current, and leaves the caller's as it was.
class ContextScope : boost::noncopyable {
 public:
  explicit ContextScope(Context& context);
  ~ContextScope() {  // NOLINT(bugprone-exception-escape): the driver has been found
    if (switched_) restore();
  }

 private:
  void enter(Context& context);
  void restore();

  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

/// For calls that would otherwise ruin a capture that some other library has under way, on any
/// thread: those that allocate, free, query or wait. It does nothing before CUDA has started.
class RelaxedMode : boost::noncopyable {
 public:
  RelaxedMode() noexcept;
  ~RelaxedMode();

 private:
  bool active_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Both of those.
class RelaxedScope : private ContextScope, private RelaxedMode {
 public:
  explicit RelaxedScope(Context& context) : ContextScope(context) {}
};

/// What cuStreamIsCapturing answers. It ruins no capture.
struct CaptureState {
  explicit CaptureState(CUstream stream) : result(Driver::get().capture_status(stream, &status)) {}

  /// Whether the stream is clear of any capture, so its work runs.
  [[nodiscard]] bool is_clear() const {
    return result == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_NONE;
  }
  /// Whether it is the default stream, and a blocking one is being captured.
  [[nodiscard]] bool is_barred() const { return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT; }

  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUresult result;
};

/// Whether a blocking stream of the current context is being captured. Any use of the default
/// stream would ruin that capture, in any mode.
bool default_stream_is_barred();
void refuse_if_default_stream_is_barred();

/// Ends a resource, and never fails: after a fault, a fork, a reset or the start of exit, the
/// resource goes with its context.
template <class Release>
void release_quietly(Context& context, Release release) noexcept {
  try {
    const RelaxedScope scope(context);
    release();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace kp
