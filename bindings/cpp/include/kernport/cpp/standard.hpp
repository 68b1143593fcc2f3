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
using Total = std::conditional_t<std::is_floating_point_v<T>, T,
                                 std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

template <Element T>
std::pair<Buffer<T>, Buffer<int64_t>> values_and_indices(const kp_value& list) {
  return {new_buffer<T>(list.as.items[0]), new_buffer<int64_t>(list.as.items[1])};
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
  return detail::number_in<detail::Total<T>>(detail::call_standard("sum", x));
}

template <Element T>
T min(const Buffer<T>& x) {
  return detail::number_in<T>(detail::call_standard("min", x));
}

template <Element T>
T max(const Buffer<T>& x) {
  return detail::number_in<T>(detail::call_standard("max", x));
}

/// These two give a flat index.
template <Element T>
int64_t argmin(const Buffer<T>& x) {
  return detail::number_in<int64_t>(detail::call_standard("argmin", x));
}

template <Element T>
int64_t argmax(const Buffer<T>& x) {
  return detail::number_in<int64_t>(detail::call_standard("argmax", x));
}

/// Those along an axis are queued. A negative axis counts from the end. The `int`, which is never
/// given, leaves `&sum<float>` with one meaning.
template <int = 0, Element T>
Buffer<detail::Total<T>> sum(const Buffer<T>& x, int64_t axis) {
  return detail::new_buffer<detail::Total<T>>(detail::call_standard("sum", x, axis));
}

template <int = 0, Element T>
Buffer<T> min(const Buffer<T>& x, int64_t axis) {
  return detail::new_buffer<T>(detail::call_standard("min", x, axis));
}

template <int = 0, Element T>
Buffer<T> max(const Buffer<T>& x, int64_t axis) {
  return detail::new_buffer<T>(detail::call_standard("max", x, axis));
}

template <Element T>
Buffer<int64_t> argmin(const Buffer<T>& x, int64_t axis) {
  return detail::new_buffer<int64_t>(detail::call_standard("argmin", x, axis));
}

template <Element T>
Buffer<int64_t> argmax(const Buffer<T>& x, int64_t axis) {
  return detail::new_buffer<int64_t>(detail::call_standard("argmax", x, axis));
}

inline AnyBuffer astype(const AnyBuffer& x, kp_dtype dtype) {
  return AnyBuffer(detail::call_standard("astype", x, dtype).as.bits);
}

template <Element To>
Buffer<To> astype(const AnyBuffer& x) {
  return Buffer<To>(astype(x, dtype_of<To>));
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
  return detail::values_and_indices<T>(detail::call_standard("topk", x, k));
}

template <int = 0, Element T>
std::pair<Buffer<T>, Buffer<int64_t>> topk(const Buffer<T>& x, int64_t k, int64_t axis) {
  return detail::values_and_indices<T>(detail::call_standard("topk", x, k, axis));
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

/// Loads all the kernels for one dtype, as a server does before it forks.
inline void preload(kp_dtype dtype) { detail::call_standard("preload", dtype); }

}  // namespace kernport::standard
