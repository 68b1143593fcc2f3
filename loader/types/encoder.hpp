#pragma once

#include <boost/container/small_vector.hpp>
#include <memory>

#include "memory/buffer.hpp"

namespace kp {

/// Holds the arguments of all but the largest kernels without the heap.
template <class T>
using PerArgument = boost::container::small_vector<T, 48>;

struct BufferUse {
  BufferUse(std::shared_ptr<Buffer> used, bool written)
      : buffer(std::move(used)), writes(written) {}

  std::shared_ptr<Buffer> buffer;
  bool writes;
};

/// Thrown for a value that does not fit its type.
struct Mismatch : std::exception {
  explicit Mismatch(std::string what) : complaint(std::move(what)) {}

  /// Such as "at .position[2] needs a bool, got 7".
  [[nodiscard]] std::string text() const {
    return path.empty() ? complaint : "at " + path + " " + complaint;
  }

  std::string path;
  std::string complaint;
};

/// Turns a host's values into the bytes of declared types. All of Kernport's rules for what fits
/// what are here and in scalar.cpp.
class Encoder {
 public:
  /// `for_host` allows what only a host function can take.
  Encoder(const Device& device, bool for_host) : device_(device), for_host_(for_host) {}

  void store(const Type& type, const kp_value& value, std::byte* out);

  /// The buffers whose addresses it has stored.
  [[nodiscard]] const PerArgument<BufferUse>& uses() const { return uses_; }
  /// How many values it has changed in kind, as from an integer to a real.
  [[nodiscard]] size_t conversions() const { return conversions_; }

 private:
  void store_pointer(const Type& type, const kp_value& value, std::byte* out);
  void store_stream(const kp_value& value, std::byte* out) const;
  void store_enum(const Type& type, const kp_value& value, std::byte* out);
  void store_sequence(const Type& type, const kp_value& value, std::byte* out);
  void store_record(const Type& type, const kp_value& value, std::byte* out);
  void store_composite(const Type& type, const kp_value& value, std::byte* out);

  const Device& device_;
  bool for_host_;
  size_t conversions_ = 0;
  PerArgument<BufferUse> uses_;
};

}  // namespace kp
