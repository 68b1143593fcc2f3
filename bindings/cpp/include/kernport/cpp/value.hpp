#pragma once

#include <cstddef>
#include <kernport/cpp/texture.hpp>
#include <variant>

namespace kernport {

/// A device address for a pointer parameter. Nothing checks what it points to.
struct Pointer {
  explicit Pointer(uint64_t number) noexcept : address(number) {}
  explicit Pointer(const void* pointer) noexcept : address(reinterpret_cast<uintptr_t>(pointer)) {}

  uint64_t address;
};

/// The host's own memory, for a pointer that a host function follows: `Host(numbers)`. It is used
/// where it is, and is read-only if its elements are const.
class Host {
 public:
  template <std::ranges::contiguous_range Range>
  explicit Host(Range&& numbers)
      : buffer_(on_cpu(std::ranges::data(numbers), std::ranges::size(numbers))) {}

  [[nodiscard]] kp_buffer handle() const noexcept { return buffer_.handle(); }

 private:
  template <class T>
  static AnyBuffer on_cpu(T* address, size_t length) {
    const Scope scope = device("cpu").use();
    return adopt(address, length);
  }

  AnyBuffer buffer_;
};

/// A kernel's argument. The loader converts it to the declared type, or refuses it.
struct Value : kp_value {
  Value(std::nullptr_t) noexcept : Value(KP_VALUE_NULL, 0) {}
  Value(const AnyBuffer& buffer) noexcept : Value(KP_VALUE_BUFFER, buffer.handle()) {}
  Value(const Stream& stream) noexcept : Value(KP_VALUE_STREAM, stream.handle()) {}
  Value(const Texture& texture) noexcept : Value(KP_VALUE_TEXTURE, texture.handle()) {}
  Value(const Host& host) noexcept : Value(KP_VALUE_HOST, host.handle()) {}
  Value(Pointer pointer) noexcept : Value(KP_VALUE_ADDRESS, pointer.address) {}
  Value(const char* text) noexcept
      : Value(text ? KP_VALUE_TEXT : KP_VALUE_NULL, reinterpret_cast<uintptr_t>(text)) {}
  Value(const std::string& text) : Value(detail::c_text(text)) {}

  template <Element T>
  Value(T number) noexcept : kp_value(detail::number(number)) {}

 private:
  Value(uint32_t kind, uint64_t bits) noexcept : kp_value{} {
    tag = kind;
    as.bits = bits;
  }
};

/// An argument by name: `arg("n", 3)`. `name` must last until the launch.
inline Value arg(const char* name, Value value) noexcept {
  value.name = name;
  return value;
}

/// A number that keeps its C++ type, for a parameter whose type a code image does not tell.
template <Element T>
Value scalar(T number) noexcept {
  Value value = number;
  value.count = dtype_of<T>;
  return value;
}

/// An array or a vector, and a struct whose items are made with `arg`. The items must last until
/// the launch, as they do in `kernel(options, record({arg("x", 1.5), arg("v", list({1, 2}))}))`.
inline Value list(std::initializer_list<Value> items) noexcept {
  static_assert(sizeof(Value) == sizeof(kp_value));
  Value value = nullptr;
  value.tag = KP_VALUE_LIST;
  value.count = static_cast<uint32_t>(items.size());
  value.as.items = items.begin();
  return value;
}
inline Value record(std::initializer_list<Value> fields) noexcept {
  Value value = list(fields);
  value.tag = KP_VALUE_RECORD;
  return value;
}
/// The real part and the imaginary.
inline Value complex(std::initializer_list<Value> parts) noexcept {
  Value value = list(parts);
  value.tag = KP_VALUE_COMPLEX;
  return value;
}
/// A union, or a struct with bit-fields.
inline Value bytes(std::span<const std::byte> data) noexcept {
  Value value = reinterpret_cast<const char*>(data.data());
  value.tag = KP_VALUE_BYTES;
  value.count = static_cast<uint32_t>(data.size());
  return value;
}

/// What a host function returned. A struct or a vector stays a kp_value, which lasts as
/// AnyBuffer::read_values says.
using Result =
    std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, Pointer, kp_value>;

namespace detail {

inline Result result_of(const kp_value& value) {
  switch (value.tag) {
    case KP_VALUE_BOOL: return value.as.bits != 0;
    case KP_VALUE_INTEGER: return value.as.integer;
    case KP_VALUE_UNSIGNED: return value.as.bits;
    case KP_VALUE_REAL: return value.as.real;
    case KP_VALUE_TEXT: return std::string(value.as.text);
    case KP_VALUE_ADDRESS: return Pointer(value.as.bits);
    case KP_VALUE_NULL: return {};
    default: return value;
  }
}

}  // namespace detail
}  // namespace kernport
