#pragma once

#include <bit>
#include <boost/container/small_vector.hpp>

#include "device/device.hpp"
#include "support/lists.hpp"

namespace kp {

struct Access {
  bool operator==(const Access& other) const {
    return std::bit_cast<uint16_t>(*this) == std::bit_cast<uint16_t>(other);
  }

  bool writes = false;
  /// An allocation, a fill or a copy. These are in order with everything; launches on different
  /// streams are left to run side by side, as in CUDA.
  bool is_copy = false;
};

/// The work that may still be using one allocation.
///
/// A launch only leaves a line here. An event is recorded when another stream has to wait for it.
class UseLog : boost::noncopyable {
 public:
  using Streams = boost::container::small_vector<Stream*, 4>;

  /// In a loop of launches, a line already says just this, and no other stream has added one since.
  /// There is then nothing to follow, and setting that line's time does for note(). Null otherwise.
  [[nodiscard]] uint64_t* time_of_repeat(const Stream& stream, const std::byte* begin, size_t size,
                                         Access access) {
    if (usually(latest_) && latest_->repeats(stream, begin, size, access)) return &latest_->time;
    return time_of_earlier(stream, begin, size, access);
  }

  /// Adds the streams that `stream` must follow before such an access.
  void find_conflicts(const Stream& stream, const std::byte* begin, size_t size, Access access,
                      Streams& found) const;
  /// After the work has been queued.
  void note(Stream& stream, const std::byte* begin, size_t size, Access access);
  /// After the host has waited for the work, and so for all that it had to follow.
  void note_finished(const std::byte* begin, size_t size, Access access);

  [[nodiscard]] bool has_only(const Stream& stream) const;
  [[nodiscard]] Streams streams() const;
  [[nodiscard]] Streams busy_streams();

 private:
  struct Line {
    [[nodiscard]] bool conflicts(const std::byte* first, size_t size, Access other) const;
    [[nodiscard]] bool repeats(const Stream& on, const std::byte* first, size_t size,
                               Access other) const {
      return usually(stream.get() == &on) && usually(begin == first) &&
             usually(end == first + size) && usually(access == other) && usually(!merged);
    }

    std::shared_ptr<Stream> stream;
    const std::byte* begin;
    const std::byte* end;
    Access access;
    bool merged = false;
    uint64_t number = 0;  ///< rises with each note
    uint64_t time = 0;    ///< by the device's clock
  };

  uint64_t* time_of_earlier(const Stream& stream, const std::byte* begin, size_t size,
                            Access access);
  template <class Test>
  void erase_where(Test test);
  void drop_finished();
  void shorten();

  static constexpr size_t few_lines = 32;

  boost::container::small_vector<Line, 2> lines_;
  Line* latest_ = nullptr;  ///< that of the last note, until a line is dropped
  uint64_t notes_ = 0;
  size_t most_lines_ = few_lines;
};

}  // namespace kp
