#pragma once

#include <algorithm>
#include <kernport/cpp/device.hpp>
#include <kernport/cpp/owner.hpp>

namespace kernport {

class Stream;

/// A Stream or a kp_stream as an option. By default it is the current stream.
struct StreamOption {
  StreamOption(kp_stream stream = 0) noexcept : handle(stream) {}
  StreamOption(const Stream& stream) noexcept;

  kp_stream handle;
};

/// A mark in a stream's work, which can be waited for and timed.
class Event : public detail::Owner<kp_event_release> {
 public:
  Event() : Owner(detail::get<kp_event>(kp_event_create)) {}

  /// Marks the point that the stream has reached.
  void record(StreamOption stream = {}) const {
    detail::check(kp_event_record(handle(), stream.handle));
  }
  [[nodiscard]] bool done() const { return detail::get<uint32_t>(kp_event_done, handle()) != 0; }
  void synchronize() const { detail::check(kp_event_synchronize(handle())); }
  /// Waits for both events.
  [[nodiscard]] double seconds_since(const Event& start) const {
    return detail::get<double>(kp_event_elapsed, start.handle(), handle());
  }
};

/// A queue of work on one device, which may run beside that of other Streams.
class Stream : public detail::Owner<kp_stream_release> {
 public:
  /// On the device in use. A lower priority goes first.
  explicit Stream(int32_t priority = 0)
      : Owner(detail::get<kp_stream>(kp_stream_create, priority)) {}

  /// Takes another library's cudaStream_t, which must outlast this and the buffers adopted with it.
  static Stream wrap(void* native, Device on = kernport::device()) {
    return Stream(Wrapped{detail::get<kp_stream>(kp_stream_wrap, on.handle(), native, nullptr)});
  }

  /// `const auto scope = stream.use();`
  Scope use() const { return Scope(handle()); }

  [[nodiscard]] Device device() const {
    return Device(detail::get<kp_device>(kp_stream_device, handle()));
  }
  [[nodiscard]] int32_t priority() const {
    return detail::get<int32_t>(kp_stream_priority, handle());
  }
  /// Its cudaStream_t, for another library.
  [[nodiscard]] void* native() const { return detail::get<void*>(kp_stream_native, handle()); }

  [[nodiscard]] bool done() const { return detail::get<uint32_t>(kp_stream_done, handle()) != 0; }
  /// Waits for its queued work, and throws if any of that failed.
  void synchronize() const { detail::check(kp_stream_synchronize(handle())); }

  /// Makes its later work wait for an event, or for the work that another stream has now.
  void wait(const Event& event) const {
    detail::check(kp_stream_wait_event(handle(), event.handle()));
  }
  void wait(const Stream& other) const {
    detail::check(kp_stream_wait_stream(handle(), other.handle()));
  }

 private:
  struct Wrapped {
    kp_stream handle;
  };
  explicit Stream(Wrapped wrapped) noexcept : Owner(wrapped.handle) {}
};

inline StreamOption::StreamOption(const Stream& stream) noexcept : handle(stream.handle()) {}

/// The median of the seconds that the device takes for what `work` queues.
template <class Work>
double benchmark(Work work, size_t repeat = 10, size_t warmup = 1) {
  if (repeat == 0) detail::refuse("repeat", {"0", std::to_string(warmup).c_str()});
  for (size_t i = 0; i < warmup; ++i) work();
  const std::vector<std::pair<Event, Event>> marks(repeat);
  for (const auto& [start, end] : marks) {
    start.record();
    work();
    end.record();
  }
  std::vector<double> times;
  for (const auto& [start, end] : marks) times.push_back(end.seconds_since(start));
  std::ranges::sort(times);
  return times[repeat / 2];
}

}  // namespace kernport
