#pragma once

#include <cstring>
#include <span>

#include "model/signature.hpp"
#include "values/encoder.hpp"

namespace kp {

class Exchange;

/// The parameter that an argument of that name is for; null if there is none.
const Parameter* parameter_named(const Signature& signature, const char* name);

/// The checked arguments of one launch, in the types that the kernel declares.
class Frame {
 public:
  /// `stream` is where the work will go. `borrowing` is as for an Encoder.
  [[gnu::always_inline]] Frame(const Signature& signature, Stream& stream,
                               Borrowing* borrowing = nullptr)
      : signature_(signature),
        large_(rarely(signature.frame_size > sizeof small_)
                   ? new uint64_t[signature.frame_size / sizeof(uint64_t)]
                   : nullptr),
        data_(reinterpret_cast<std::byte*>(large_ ? large_.get() : small_.data())),
        encoder_(stream.device(),
                 usually(!signature.host) ? nullptr
                 : stream.recording()     ? &stream.device().default_stream()
                                          : &stream,
                 borrowing) {
    if (rarely(signature.has_addressed)) signature.lay_out(data());
  }

  [[gnu::always_inline]] ~Frame() = default;

  /// Each fails with an ArgumentError that names the kernel and the parameter. With
  /// `upload_stream`, the encoder takes host arrays, unless that stream records.
  void set_tagged(std::span<const kp_value> arguments, Stream* upload_stream = nullptr);
  void set_packed(const std::byte* slots, uint64_t count, Exchange* arrays);
  /// `other` has a signature of the same types. This then keeps its buffers alive.
  void set_from(const Frame& other);

  /// Whether set_tagged has given a parameter its default.
  [[nodiscard]] bool has_defaults() const { return has_defaults_; }

  /// At each parameter's offset is what libffi takes: its value, or its value's address.
  [[nodiscard]] std::byte* data() { return data_; }
  /// Knows the buffers that the launch uses, and keeps them alive.
  [[nodiscard]] Encoder& encoder() { return encoder_; }

 private:
  void set(const Parameter& parameter, const kp_value& argument);
  /// The first `done` parameters have been set.
  void set_in_any_order(std::span<const kp_value> arguments, size_t done, Stream* upload_stream);
  bool set_default(size_t index);
  void store(const Parameter& parameter, const Type& type, const kp_value& value, size_t offset);

  const Signature& signature_;
  bool has_defaults_ = false;
  std::unique_ptr<uint64_t[]> large_;
  std::byte* data_;
  std::array<uint64_t, 48> small_;
  Encoder encoder_;
};

}  // namespace kp
