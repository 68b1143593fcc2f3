#pragma once

#include <boost/container/small_vector.hpp>
#include <memory>
#include <span>

#include "memory/buffer.hpp"
#include "types/signature.hpp"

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

/// The checked arguments of one launch, in the types that the kernel declares.
class Frame {
 public:
  Frame(const Signature& signature, const Device& device);

  /// Each fails with an ArgumentError that names the kernel and the parameter.
  void set_tagged(std::span<const kp_value> arguments);
  void set_packed(const std::byte* slots, uint64_t count);

  [[nodiscard]] void* value(const Parameter& parameter) {
    return reinterpret_cast<std::byte*>(storage_.data()) + parameter.offset;
  }
  /// The buffers that the launch uses, which the frame keeps alive.
  [[nodiscard]] const PerArgument<BufferUse>& uses() const { return uses_; }

 private:
  void set(size_t index, const kp_value& argument);
  void set_stream(size_t index, const kp_value& argument, std::byte* out);
  void set_pointer(size_t index, const kp_value& argument, std::byte* out);
  [[noreturn, gnu::cold]] void refuse_pointer(size_t index, const kp_value& argument,
                                              const Buffer* buffer) const;
  [[noreturn, gnu::cold]] void refuse(size_t index, const std::string& complaint) const;

  const Signature& signature_;
  const Device& device_;
  PerArgument<uint64_t> storage_;
  PerArgument<BufferUse> uses_;
};

/// The KP_VALUE_ tag that a parameter's 8 bytes stand for in a packed launch.
uint32_t packed_tag(const Type& type);

}  // namespace kp
