#pragma once

#include "backends/cpu/engine/elementwise.hpp"

/// The step of a dot product or a matrix product, which reads its factors where they are.
namespace kp::engine::arithmetic {

template <class T, auto Function, bool ACommon, bool BCommon>
KP_SIMD void add_products_as(const ProductArrays& given) {
  const ProductArrays arrays = given;
  for (uint32_t left = arrays.warps; left != 0; left &= left - 1) {
    const auto warp = static_cast<size_t>(std::countr_zero(left));
    const size_t first = warp * warp_size;
    T* out = static_cast<T*>(arrays.out) + first;
    const T* c = static_cast<const T*>(arrays.addend) + (warp & arrays.addend_varies) * warp_size;
    const uint64_t a_start = arrays.factors[0].start + arrays.factors[0].shifts[warp];
    const uint64_t b_start = arrays.factors[1].start + arrays.factors[1].shifts[warp];
    const auto group_of = [=](const ProductArrays::Factor& factor, uint64_t start, size_t lane) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<const T*>(
          start + static_cast<uint64_t>(factor.scale * factor.indices[first + lane]));
    };
#pragma GCC unroll 4
    for (size_t group = 0; group < warp_size; group += group_size) {
      const T* a = group_of(arrays.factors[0], a_start, group);
      const T* b = group_of(arrays.factors[1], b_start, group);
      const T a_first = a[0];
      const T b_first = b[0];
      KP_ONE_GROUP
      for (size_t i = 0; i < group_size; ++i)
        out[group + i] = Function(ACommon ? a_first : a[i], BCommon ? b_first : b[i], c[group + i]);
    }
  }
}

template <class T, auto Function>
void add_products(const ProductArrays& arrays) {
  static constexpr std::array loops{
      add_products_as<T, Function, false, false>, add_products_as<T, Function, false, true>,
      add_products_as<T, Function, true, false>, add_products_as<T, Function, true, true>};
  loops[(arrays.factors[0].is_common ? 2U : 0U) + (arrays.factors[1].is_common ? 1U : 0U)](arrays);
}

template <class T, auto Function>
constexpr Elementwise with_products = [] {
  Elementwise operation = vectorised<Function>;
  operation.products = add_products<T, Function>;
  return operation;
}();

}  // namespace kp::engine::arithmetic
