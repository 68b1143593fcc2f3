#pragma once

#include <bit>
#include <concepts>
#include <initializer_list>
#include <kernport/cpp/error.hpp>
#include <kernport/cpp/owner.hpp>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

namespace kernport {

template <class T>
concept Element = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(uint64_t);

template <Element T>
inline constexpr kp_dtype dtype_of = [] {
  if (std::is_same_v<T, bool>) return kp_dtype{KP_BOOL};
  if (std::is_floating_point_v<T>) return kp_dtype{sizeof(T) == 4 ? KP_FLOAT32 : KP_FLOAT64};
  return kp_dtype{std::is_signed_v<T> ? KP_INT8 : KP_UINT8} +
         static_cast<kp_dtype>(std::countr_zero(sizeof(T)));
}();

/// A size along each axis: `100`, or `{rows, columns}`.
struct Shape {
  template <std::integral... Sizes>
  Shape(Sizes... each) : sizes{static_cast<int64_t>(each)...} {}

  std::vector<int64_t> sizes;
};

/// A row-major array on the device, whose element type is known only when the program runs.
class AnyBuffer : public detail::Owner<kp_buffer_release> {
 public:
  AnyBuffer(kp_dtype dtype, Shape shape, uint32_t flags = 0)
      : Owner(detail::get<kp_buffer>(kp_buffer_create, dtype, shape.sizes.data(),
                                     shape.sizes.size(), flags)),
        dtype_(dtype),
        shape_(std::move(shape.sizes)) {}

  /// Takes over a handle.
  AnyBuffer(kp_buffer owned, kp_dtype dtype, std::vector<int64_t> shape)
      : Owner(owned), dtype_(dtype), shape_(std::move(shape)) {}

  [[nodiscard]] kp_dtype dtype() const noexcept { return dtype_; }
  [[nodiscard]] const std::vector<int64_t>& shape() const noexcept { return shape_; }
  /// The number of its elements.
  [[nodiscard]] size_t size() const noexcept {
    size_t count = 1;
    for (const int64_t extent : shape_) count *= static_cast<size_t>(extent);
    return count;
  }

  /// Replaces all its elements. Those of another type are converted, if every one fits.
  template <std::ranges::contiguous_range Range>
  void write(const Range& data) const {
    using Given = std::ranges::range_value_t<Range>;
    detail::check(kp_buffer_write(handle(), dtype_of<Given>, std::ranges::data(data),
                                  std::ranges::size(data) * sizeof(Given)));
  }
  void write(const AnyBuffer& source) const {
    detail::check(kp_buffer_copy(handle(), source.handle()));
  }

  /// Waits for queued work, and copies all its elements to the host.
  template <Element T>
  void read(std::span<T> data) const {
    detail::check(kp_buffer_read(handle(), dtype_of<T>, data.data(), data.size_bytes()));
  }

  /// Replaces all its elements, from one Value for each. This is the way for any dtype.
  void write_values(std::span<const kp_value> values) const {
    detail::check(kp_buffer_write_values(handle(), values.data(), values.size()));
  }

  /// Waits for queued work, and reads a value for each element. They last until this thread's
  /// next such read, or call of a host function.
  [[nodiscard]] std::span<const kp_value> read_values() const {
    const auto list = detail::get<kp_value>(kp_buffer_read_values, handle());
    return {list.as.items, list.count};
  }

  /// Frees its memory, once the work queued on it is done. Using it is then an error.
  void free() noexcept { release(); }

 private:
  kp_dtype dtype_;
  std::vector<int64_t> shape_;
};

/// A row-major array of T on the device.
template <Element T>
class Buffer : public AnyBuffer {
 public:
  explicit Buffer(Shape shape, uint32_t flags = 0)
      : AnyBuffer(dtype_of<T>, std::move(shape), flags) {}

  /// Waits for queued work, and copies its elements to the host.
  [[nodiscard]] std::vector<T> to_vector() const {
    if constexpr (std::is_same_v<T, bool>) {
      std::vector<uint8_t> bytes(size());
      detail::check(kp_buffer_read(handle(), KP_BYTES, bytes.data(), bytes.size()));
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> elements(size());
      read(std::span(elements));
      return elements;
    }
  }
};

/// A buffer whose elements are not set.
template <Element T>
Buffer<T> empty(Shape shape) {
  return Buffer<T>(std::move(shape));
}

template <Element T>
Buffer<T> zeros(Shape shape) {
  return Buffer<T>(std::move(shape), KP_BUFFER_ZEROED);
}

/// Copies a vector, an array or a span to a new buffer of its element type.
template <std::ranges::contiguous_range Range>
auto array(const Range& data) {
  auto buffer = empty<std::ranges::range_value_t<Range>>(std::ranges::size(data));
  buffer.write(data);
  return buffer;
}

template <Element T>
Buffer<T> array(std::initializer_list<T> data) {
  return array(std::span(data.begin(), data.size()));
}

}  // namespace kernport
