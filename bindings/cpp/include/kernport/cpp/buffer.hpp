#pragma once

#include <bit>
#include <concepts>
#include <initializer_list>
#include <kernport/cpp/stream.hpp>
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

namespace detail {

template <Element T>
kp_value number(T given) noexcept {
  kp_value value{};
  if constexpr (std::is_floating_point_v<T>) {
    value.tag = KP_VALUE_REAL;
    value.as.real = given;
  } else if constexpr (std::is_signed_v<T>) {
    value.tag = KP_VALUE_INTEGER;
    value.as.integer = given;  // NOLINT(bugprone-signed-char-misuse): it is a number
  } else {
    value.tag = std::is_same_v<T, bool> ? KP_VALUE_BOOL : KP_VALUE_UNSIGNED;
    value.as.bits = given;
  }
  return value;
}

}  // namespace detail

/// A size along each axis: `100`, or `{rows, columns}`.
struct Shape {
  template <std::integral... Sizes>
  Shape(Sizes... each) : sizes{static_cast<int64_t>(each)...} {}

  std::vector<int64_t> sizes;
};

enum class Memory : uint32_t { device = 0, pinned = KP_BUFFER_PINNED, managed = KP_BUFFER_MANAGED };

/// A row-major array on the device, whose element type is known only when the program runs.
class AnyBuffer : public detail::Owner<kp_buffer_release> {
 public:
  AnyBuffer(kp_dtype dtype, Shape shape, uint32_t flags = 0)
      : Owner(detail::get<kp_buffer>(kp_buffer_create, dtype, shape.sizes.data(),
                                     shape.sizes.size(), flags)),
        dtype_(dtype),
        shape_(std::move(shape.sizes)) {}

  /// Takes over a handle.
  explicit AnyBuffer(kp_buffer owned) : Owner(owned) {
    const int64_t* sizes = nullptr;
    const auto rank = detail::get<uint64_t>(kp_buffer_layout, owned, &dtype_, &sizes);
    shape_.assign(sizes, sizes + rank);
  }

  [[nodiscard]] kp_dtype dtype() const noexcept { return dtype_; }
  [[nodiscard]] const std::vector<int64_t>& shape() const noexcept { return shape_; }
  /// The number of its elements.
  [[nodiscard]] size_t size() const noexcept {
    size_t count = 1;
    for (const int64_t extent : shape_) count *= static_cast<size_t>(extent);
    return count;
  }

  [[nodiscard]] Device device() const { return Device(place().first); }
  [[nodiscard]] Memory memory() const {
    return static_cast<Memory>(place().second & ~uint32_t{KP_BUFFER_READ_ONLY});
  }
  /// Where its first element is. The host may touch pinned and managed memory after synchronize().
  [[nodiscard]] void* address() const { return detail::get<void*>(kp_buffer_address, handle()); }
  /// Waits for the work that Kernport has queued on it.
  void synchronize() const { detail::check(kp_buffer_synchronize(handle())); }

  /// The same memory from `offset` bytes in, which the view keeps alive.
  [[nodiscard]] AnyBuffer view(size_t offset, kp_dtype dtype, const Shape& shape) const {
    return AnyBuffer(detail::get<kp_buffer>(kp_buffer_view, handle(), offset, dtype,
                                            shape.sizes.data(), shape.sizes.size()));
  }

  /// Queues the setting of every element to a Value.
  void fill_value(const kp_value& value) const { detail::check(kp_buffer_fill(handle(), &value)); }

  /// Queues a pitched copy: the box of `shape` at `start` in `source` goes to `to` in this.
  void copy_box(const AnyBuffer& source, const Shape& shape, const Shape& to,
                const Shape& start) const {
    const size_t rank = shape.sizes.size();
    if (to.sizes.size() != rank || start.sizes.size() != rank)
      detail::refuse("corners", {std::to_string(rank).c_str(), "of other ranks"});
    detail::check(kp_buffer_copy_box(handle(), to.sizes.data(), source.handle(), start.sizes.data(),
                                     shape.sizes.data(), rank));
  }

  /// Replaces all its elements. Those of another type are converted, if every one fits.
  template <std::ranges::contiguous_range Range>
  void write(const Range& data) const {
    using Given = std::ranges::range_value_t<Range>;
    detail::check(kp_buffer_write(handle(), dtype_of<Given>, std::ranges::data(data),
                                  std::ranges::size(data) * sizeof(Given)));
  }
  /// Queues a copy, from any device.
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
  [[nodiscard]] std::pair<kp_device, uint32_t> place() const {
    kp_device own = 0;
    const auto flags = detail::get<uint32_t>(kp_buffer_place, handle(), &own);
    return {own, flags};
  }

  kp_dtype dtype_ = KP_BYTES;
  std::vector<int64_t> shape_;
};

/// A row-major array of T on the device.
template <Element T>
class Buffer : public AnyBuffer {
 public:
  explicit Buffer(Shape shape, uint32_t flags = 0)
      : AnyBuffer(dtype_of<T>, std::move(shape), flags) {}

  /// Takes over a buffer that has this dtype.
  explicit Buffer(AnyBuffer&& any) : AnyBuffer(std::move(any)) {
    if (dtype() != dtype_of<T>)
      throw ArgumentError(KP_ARGUMENT_ERROR, "the buffer has another dtype");
  }

  /// A view of the rows from `first` up to `end`.
  [[nodiscard]] Buffer rows(size_t first, size_t end) const {
    Shape part;
    part.sizes = shape();
    if (part.sizes.empty() || first > end || std::cmp_greater(end, part.sizes[0])) {
      throw ArgumentError(
          KP_ARGUMENT_ERROR,
          "the buffer has no rows from " + std::to_string(first) + " to " + std::to_string(end));
    }
    const size_t offset = first == 0 ? 0 : size() / static_cast<size_t>(part.sizes[0]) * first;
    part.sizes[0] = static_cast<int64_t>(end - first);
    return Buffer(view(offset * sizeof(T), dtype(), part));
  }

  /// A view of another shape, in which one size may be -1.
  [[nodiscard]] Buffer reshape(const Shape& other) const {
    return Buffer(AnyBuffer(detail::get<kp_buffer>(kp_buffer_reshape, handle(), other.sizes.data(),
                                                   other.sizes.size())));
  }

  /// Queues the setting of every element.
  template <Element Given>
  void fill(Given value) const {
    fill_value(detail::number(value));
  }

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
Buffer<T> empty(Shape shape, Memory memory = Memory::device) {
  return Buffer<T>(std::move(shape), static_cast<uint32_t>(memory));
}

template <Element T>
Buffer<T> zeros(Shape shape, Memory memory = Memory::device) {
  return Buffer<T>(std::move(shape), static_cast<uint32_t>(memory) | KP_BUFFER_ZEROED);
}

/// Copies a vector, an array or a span to a new buffer of its element type.
template <std::ranges::contiguous_range Range>
auto array(const Range& data, Memory memory = Memory::device) {
  auto buffer = empty<std::ranges::range_value_t<Range>>(std::ranges::size(data), memory);
  buffer.write(data);
  return buffer;
}

template <Element T>
Buffer<T> array(std::initializer_list<T> data, Memory memory = Memory::device) {
  return array(std::span(data.begin(), data.size()), memory);
}

/// Makes a buffer of memory on the device in use that something else has allocated, read-only if T
/// is const. `owner` is kept until the buffer has gone and its work is done. Every use of the
/// buffer is ordered, both ways, with `stream`, if there is one.
template <class T>
Buffer<std::remove_const_t<T>> adopt(T* address, const Shape& shape,
                                     std::shared_ptr<const void> owner = nullptr,
                                     StreamOption stream = {}) {
  using Plain = std::remove_const_t<T>;
  using Held = std::shared_ptr<const void>;
  auto held = std::make_unique<Held>(std::move(owner));
  kp_foreign_memory memory{};
  memory.struct_size = sizeof memory;
  memory.address = const_cast<Plain*>(address);
  memory.shape = shape.sizes.data();
  memory.rank = shape.sizes.size();
  memory.dtype = dtype_of<Plain>;
  if (std::is_const_v<T>) memory.flags = KP_BUFFER_READ_ONLY;
  memory.stream = stream.handle;
  memory.release = [](void* data) { delete static_cast<Held*>(data); };
  memory.owner = held.get();
  const auto buffer = detail::get<kp_buffer>(kp_buffer_adopt, &memory);
  memory.owner = held.release();
  return Buffer<Plain>(AnyBuffer(buffer));
}

}  // namespace kernport
