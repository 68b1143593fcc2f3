#pragma once

#include <atomic>
#include <boost/noncopyable.hpp>
#include <memory>
#include <span>

#include "device/handles.hpp"
#include "device/queue.hpp"

namespace kp {

class Recording;

/// A point in a device's work.
class Event : boost::noncopyable {
 public:
  explicit Event(Device& device) : device_(device) {}
  virtual ~Event() = default;

  [[nodiscard]] Device& device() const { return device_; }
  virtual bool done() = 0;
  virtual void synchronize() = 0;
  /// Says that the host is about to poll for it.
  virtual void hurry() {}
  /// Both are done, timed and of one device.
  virtual double seconds_since(Event& start) = 0;

 private:
  Device& device_;
};

/// Comes before a wait for the event that cannot be cut short. In a call with a limit it does the
/// waiting, and takes `finish` as waits::wait does; in any other it does nothing.
void await(const std::shared_ptr<Event>& event, std::function<void()> finish = {});

/// A queue of work, which runs in order.
class Stream : public Queue, public std::enable_shared_from_this<Stream> {
 public:
  static constexpr HandleKind handle_kind = HandleKind::stream;

  using Queue::Queue;

  /// What a host function gets for a cudaStream_t.
  [[nodiscard]] virtual void* native() = 0;
  /// The same for another library, which may then capture the stream.
  virtual void* lend() { return nullptr; }
  [[nodiscard]] virtual int priority() const { return 0; }

  virtual bool done() = 0;
  /// Comes before a wait that cannot be cut short, and in a call with a limit does its waiting.
  virtual void await();
  void synchronize();
  /// Copies between a buffer and the host's ordinary memory, which is free again on return. Says
  /// whether the copy has finished, as it has unless it `may_linger`.
  virtual bool copy_with_host(const Transfer& transfer, bool may_linger);
  /// Queues such a copy to the device with no wait, if it can.
  virtual bool try_queue_write(std::byte* /*to*/, std::span<const std::byte> /*data*/) {
    return false;
  }
  /// Runs a function that may launch kernels here, and then `finish`. Where such a function waits
  /// for its kernels, abandoning the call ends them.
  virtual void run_host_code(std::function<void()> function, std::function<void()> finish);
  /// Comes before a host function that may use the stream.
  virtual void prepare_for_host_function() {}

  virtual std::shared_ptr<Event> mark(bool timed) = 0;

  /// Each makes later work wait, and takes only what is of the same kind of device.
  virtual void wait(Event& /*event*/) {}
  virtual void follow(Stream& /*other*/) {}
  /// Like follow(), but needs to cover only the uses of buffers that Kernport has queued there.
  virtual void follow_uses(Stream& other) { follow(other); }

  /// Whether another library has it too. That may capture or destroy it at any time, so each use of
  /// a buffer is marked at once.
  [[nodiscard]] bool is_foreign() const { return foreign_.load(std::memory_order_relaxed); }
  virtual void mark_use() {}
  virtual bool uses_done() { return done(); }
  virtual bool is_captured() { return false; }
  /// Ties `object` to the graph that is capturing the stream.
  virtual void keep_for_capture(const std::shared_ptr<void>& /*object*/) {}

  /// Whether it is known, with no question to the driver, that work queued at Device::now() is
  /// done.
  [[nodiscard]] bool has_passed(uint64_t time) const;

  /// What keeps a foreign stream in being.
  std::shared_ptr<void> owner;

  /// The graph that it records for; null for a stream that runs its work.
  [[nodiscard]] Recording* recording() const { return recording_; }
  /// Whether its work goes into a graph: Kernport's, or another library's.
  bool feeds_graph() { return recording_ || is_captured(); }

 protected:
  virtual void block() = 0;
  /// Runs a wait for all its work.
  template <class Wait>
  void pass(Wait wait) {
    const uint64_t time = begin_wait();
    wait();
    passed_ = time;  // two threads may store theirs out of order, which only forgets something
  }

  std::atomic<bool> foreign_{false};
  Recording* recording_ = nullptr;

 private:
  uint64_t begin_wait();

  std::atomic<uint64_t> passed_{0};
};

}  // namespace kp
