#pragma once

#include <array>
#include <kernport/cpp/value.hpp>
#include <optional>

namespace kernport::detail {

template <class... Arguments>
kp_value call_standard(const char* name, const Arguments&... arguments) {
  const std::array<kp_value, sizeof...(Arguments)> values{Value(arguments)...};
  return get<kp_value>(kp_std_call, name, values.data(), values.size(), 0U);
}

template <Element T>
Buffer<T> new_buffer(const kp_value& value) {
  return Buffer<T>(AnyBuffer(value.as.bits));
}

template <Element T>
T number_in(const kp_value& value) {
  return value.tag == KP_VALUE_REAL ? static_cast<T>(value.as.real) : static_cast<T>(value.as.bits);
}

template <Element T>
Buffer<T> draw(const char* name, int64_t n, std::optional<uint64_t> seed) {
  return new_buffer<T>(call_standard(name, n, dtype_of<T>, seed ? Value(*seed) : Value(nullptr)));
}

}  // namespace kernport::detail

/// The standard kernels of docs/std.md. A namespace named std would hide the language's.
namespace kernport::standard {

/// Integers are added in 64 bits.
template <Element T>
auto sum(const Buffer<T>& x) {
  using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  using Total = std::conditional_t<std::is_floating_point_v<T>, T, Wide>;
  return detail::number_in<Total>(detail::call_standard("sum", x));
}

template <Element T>
T min(const Buffer<T>& x) {
  return detail::number_in<T>(detail::call_standard("min", x));
}

template <Element T>
T max(const Buffer<T>& x) {
  return detail::number_in<T>(detail::call_standard("max", x));
}

template <Element T>
Buffer<T> scan(const Buffer<T>& x) {
  return detail::new_buffer<T>(detail::call_standard("scan", x));
}

template <Element T>
Buffer<T> sort(const Buffer<T>& x) {
  return detail::new_buffer<T>(detail::call_standard("sort", x));
}

template <Element T>
Buffer<int64_t> argsort(const Buffer<T>& x) {
  return detail::new_buffer<int64_t>(detail::call_standard("argsort", x));
}

/// The values, and their indices.
template <Element T>
std::pair<Buffer<T>, Buffer<int64_t>> topk(const Buffer<T>& x, int64_t k) {
  const kp_value* pair = detail::call_standard("topk", x, k).as.items;
  return {detail::new_buffer<T>(pair[0]), detail::new_buffer<int64_t>(pair[1])};
}

template <std::derived_from<AnyBuffer> Rows, std::integral Index>
Rows take(const Rows& x, const Buffer<Index>& indices) {
  return Rows(AnyBuffer(detail::call_standard("take", x, indices).as.bits));
}

/// Adds a * x to y.
template <Element Factor, Element T>
void axpy(Factor a, const Buffer<T>& x, const Buffer<T>& y) {
  detail::call_standard("axpy", a, x, y);
}

inline void fill(const AnyBuffer& x, const Value& value) {
  detail::call_standard("fill", x, value);
}

template <Element T>
Buffer<T> uniform(int64_t n, std::optional<uint64_t> seed = {}) {
  return detail::draw<T>("uniform", n, seed);
}

template <std::floating_point T>
Buffer<T> normal(int64_t n, std::optional<uint64_t> seed = {}) {
  return detail::draw<T>("normal", n, seed);
}

}  // namespace kernport::standard
