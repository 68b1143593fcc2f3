#pragma once

#include <span>
#include <vector>

#include "device/device.hpp"
#include "support/shared_cell.hpp"
#include "types/type.hpp"

namespace kp {

/// A typed, row-major array in a device's memory.
class Buffer {
 public:
  static constexpr HandleKind handle_kind = HandleKind::buffer;

  Buffer(Device& device, const Type& type, std::span<const int64_t> shape);
  /// Memory that `owner` holds, such as a library's variable.
  Buffer(Device& device, const Type& type, std::span<const int64_t> shape, std::byte* address,
         std::shared_ptr<void> owner);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const Type& type() const { return type_; }
  [[nodiscard]] const std::vector<int64_t>& shape() const { return shape_; }
  [[nodiscard]] size_t length() const { return size_ / type_.size; }
  [[nodiscard]] size_t size() const { return size_; }
  /// Null if it is empty.
  [[nodiscard]] std::byte* address() const { return address_; }

  void zero();
  /// `data` holds elements of type `given`, which are converted to the buffer's.
  void write(const Type& given, std::span<const std::byte> data);
  void write(std::span<const kp_value> values);
  void write(const Buffer& source);
  void read(const Type& wanted, std::span<std::byte> data) const;

 private:
  void require_length(size_t length) const;
  void require_size(const Type& type, size_t size) const;
  template <class ValueAt>
  void convert_and_write(ValueAt value_at);

  Device& device_;
  const Type& type_;
  size_t size_;
  std::byte* address_;
  std::vector<int64_t> shape_;
  std::shared_ptr<void> owner_;
  /// The buffers whose addresses were written into this one, which it keeps alive.
  SharedCell<std::vector<std::shared_ptr<Buffer>>> referenced_{nullptr};
};

}  // namespace kp
