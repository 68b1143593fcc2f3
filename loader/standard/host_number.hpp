#pragma once

#include <boost/noncopyable.hpp>

#include "memory/buffer.hpp"

namespace kp {

/// Pinned memory for one number that the host is waiting for. A kernel that writes it there saves
/// a copy. Pinning is slow, so the memory serves one such number after another.
class HostNumber : boost::noncopyable {
 public:
  HostNumber(Stream& stream, const Type& type);
  ~HostNumber();

  [[nodiscard]] const SharedBuffer& buffer() const { return buffer_; }
  /// Waits for the stream.
  kp_value read();

 private:
  Stream& stream_;
  SharedBuffer buffer_;
  bool has_waited_ = false;
};

}  // namespace kp
