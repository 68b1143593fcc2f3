#pragma once

#include <span>
#include <vector>

#include "memory/storage.hpp"
#include "model/type.hpp"

namespace kp {

using Shape = std::span<const int64_t>;

/// Fails for a negative extent, or a size that no memory could have.
size_t size_in_bytes(const Type& type, Shape shape);

/// Whether elements of `item` units lie side by side, last axis first. Null strides say so.
inline bool is_row_major(Shape shape, const int64_t* strides, int64_t item) {
  for (size_t axis = shape.size(); strides && axis-- > 0; item *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != item) return false;
  }
  return true;
}
/// What is wrong with an array that is not, to follow "needs".
std::string describe_strided(Shape shape, const int64_t* strides);

/// How many elements lie from the first of such an array to its last. Fails with an ArgumentError
/// for a stride in bytes that is negative, or no whole number of elements.
int64_t spanned_length(const Type& type, Shape shape, const int64_t* strides);

/// Fails unless the shapes are the same, or one is flat. `noun` names what has the first.
void require_shape(const char* noun, Shape own, Shape data);

/// A typed, row-major array in a device's memory. It never changes, though its elements do.
class Buffer : public Region {
 public:
  static constexpr HandleKind handle_kind = HandleKind::buffer;

  Buffer(std::shared_ptr<Storage> whole, std::byte* first, const Type& type, Shape shape,
         bool read_only = false);
  /// Allocates on the stream's device.
  static std::shared_ptr<Buffer> create(Stream& stream, const Type& type, Shape shape,
                                        MemoryKind kind = MemoryKind::device, bool may_wait = true);

  static std::shared_ptr<Buffer> create_bytes(Stream& stream, size_t size,
                                              MemoryKind kind = MemoryKind::device) {
    return create(stream, type_of_dtype(KP_UINT8), std::array{static_cast<int64_t>(size)}, kind);
  }
  /// Fails unless it lies inside this one.
  [[nodiscard]] std::shared_ptr<Buffer> view(size_t offset, const Type& type, Shape shape) const;

  /// As kp_buffer_reshape and kp_buffer_retype.
  [[nodiscard]] std::shared_ptr<Buffer> reshaped(Shape shape) const;
  [[nodiscard]] std::shared_ptr<Buffer> retyped(const Type& type) const;

  [[nodiscard]] Device& device() const { return storage->device(); }
  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] const std::vector<int64_t>& shape() const { return shape_; }
  [[nodiscard]] size_t length() const { return size / type_.size; }
  [[nodiscard]] bool is_read_only() const { return read_only_; }
  /// Whether it has elements, which may be written and hold no addresses.
  [[nodiscard]] bool is_plain() const { return is_plain_; }

  /// Of one that was adopted with KP_BUFFER_STRIDED, and is flat: the array that it spans.
  struct Strided {
    std::vector<int64_t> shape;
    std::vector<int64_t> strides;  ///< in bytes
  };
  std::shared_ptr<const Strided> strided;

  /// Each fails with an ArgumentError.
  void require_writable() const;
  /// Says that its elements, if they hold addresses, may now hold any.
  void note_bare_addresses() const;
  void require_length(size_t length) const;

 private:
  const Type& type_;
  std::vector<int64_t> shape_;
  bool read_only_;
  bool is_plain_ = size > 0 && !read_only_ && !type_.holds_addresses;
};

/// Buffer::create, with the rules of KP_BUFFER_MAY_COLLECT.
std::shared_ptr<Buffer> allocate_for_host(Stream& stream, const Type& type, Shape shape,
                                          MemoryKind kind, bool may_collect);

using SharedBuffer = std::shared_ptr<const Buffer>;

}  // namespace kp
