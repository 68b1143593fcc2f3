#pragma once

#include "values/encoder.hpp"

namespace kp {

/// The buffers that stand for the host arrays of one call. kp_host_array states the rule.
class Uploads : public std::enable_shared_from_this<Uploads> {
 public:
  /// Gives a buffer to each array that `encoder` has taken, for work on `stream`. With
  /// `may_outlive`, that work may go on after the caller has abandoned the call.
  Uploads(Encoder& encoder, Stream& stream, bool may_outlive);

  /// For the encoder's argument of that index.
  [[nodiscard]] const std::shared_ptr<Buffer>& buffer(size_t index) const {
    return uploads_[index].buffer;
  }

  /// Once the work has been queued: waits for it if it may write, and writes back what has changed.
  void finish();
  /// The same for a launch that has thrown Pending.
  void finish_when_resumed();

 private:
  struct Upload {
    [[nodiscard]] std::span<std::byte> bytes() const { return argument.elements->bytes; }
    [[nodiscard]] AddressRange range() const { return {bytes().data(), bytes().size()}; }
    [[nodiscard]] bool is_written() const { return !argument.pointer->read_only; }

    HostArgument argument;
    std::shared_ptr<Buffer> buffer;
    bool needs_write_back = false;
    /// What the caller's own memory held when it was uploaded.
    std::vector<std::byte> before;
    /// Of memory that is used in place: whether its owner is to be handed back.
    std::shared_ptr<bool> lent;
  };
  using Group = std::span<Upload* const>;

  void refuse_mixed_sides() const;
  void give_buffers(Group group, AddressRange whole, bool may_outlive);
  void copy_together(Group group, AddressRange range, Stream& stream);
  void set_lent(bool lent);
  void write_back();

  std::shared_ptr<Stream> stream_;
  std::vector<Upload> uploads_;
};

}  // namespace kp
