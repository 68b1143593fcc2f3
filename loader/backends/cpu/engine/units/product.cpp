#include "backends/cpu/engine/units/product.hpp"

#include <algorithm>

namespace kp::engine::units {
namespace {

/// Sums are worked out for this many columns at once.
constexpr size_t strip = 8;
using FloatStrip = float __attribute__((vector_size(4 * strip), aligned(4)));
using IntStrip = int32_t __attribute__((vector_size(4 * strip), aligned(4)));

constexpr auto in_order = [] {
  std::array<uint8_t, 64> all{};
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<uint8_t>(i);
  return all;
}();

const uint8_t* picks_of(const Product& product, const Product::Picks* picks, size_t row) {
  return picks ? &(*picks)[row * product.left.length] : in_order.data();
}

/// Turns the lines of the right factor into columns.
template <class T, size_t Size>
void transpose(const Fragment& right, const std::array<T, Size>& from, std::array<T, Size>& to) {
  for (size_t lines = right.lines, length = right.length, first = 0; first < lines;
       first += strip) {
    for (size_t k = 0; k < length; ++k) {
#pragma GCC unroll 8
      for (size_t i = first; i < first + strip; ++i) to[k * lines + i] = from[i * length + k];
    }
  }
}

template <class Visit>
void each_element(const Fragment& fragment, Visit visit) {
  for (size_t first = 0, count = size_t{fragment.lines} * fragment.length; first < count;
       first += 32) {
    KP_INDEPENDENT_LANES
    for (size_t i = 0; i < 32; ++i) visit(first + i);
  }
}

// ---- Floats of up to 32 bits ----
//
// Each product is exact, and has the sum of its factors' exponents. All products and the old sum
// are cut to 25 bits below the highest exponent among them, and added. That is rounded towards
// zero to a float, or to the nearest half.

constexpr float cut_scale = 0x1p25F;
using Floats = std::array<float, 512>;

void decode_floats(const Fragment& fragment, const Matrix& matrix, Floats& values) {
  const auto* narrow = matrix.as<uint16_t>();
  const uint32_t kept = fragment.element == Element::tf32 ? 0xffffe000 : ~0U;
  if (fragment.element == Element::f16) {
    each_element(fragment, [&](size_t i) { values[i] = half_to_float(narrow[i]); });
  } else if (fragment.element == Element::bf16) {
    each_element(fragment, [&](size_t i) { values[i] = bfloat_to_float(narrow[i]); });
  } else {
    each_element(fragment,
                 [&](size_t i) { values[i] = float_of(matrix.as<uint32_t>()[i] & kept); });
  }
}

float least_normal(Element element) { return element == Element::f16 ? 0x1p-14F : 0x1p-126F; }

/// Two to the number's exponent, or 0 for a zero.
float power_of(float value, float least) {
  const float power = float_of(std::min(bits_of(value) & 0x7f800000, bits_of(0x1p127F)));
  return value == 0 ? 0 : std::max(power, least);
}

struct Factor {
  /// Gives whether a float holds the product of any two such numbers, scaled for the cut.
  bool find_powers(const Fragment& fragment) {
    uint32_t extreme = 0;
    each_element(fragment, [&, least = least_normal(fragment.element)](size_t i) {
      const float power = power_of(values[i], least);
      powers[i] = power;
      const bool is_far = bits_of(power) - bits_of(0x1p-40F) > bits_of(0x1p40F) - bits_of(0x1p-40F);
      extreme |= is_far ? bits_of(power) : 0;
    });
    return extreme == 0;
  }

  Floats values;
  Floats powers;
};

/// Some elements of one row of the left factor, and the strip of the right one that they multiply.
struct Terms {
  const Factor& left;
  const Factor& right;
  size_t first;  ///< in `left`
  size_t count;
  const uint8_t* picks;
  size_t column;
  size_t columns;  ///< of `right`

  [[nodiscard]] size_t right_index(size_t k) const { return picks[k] * columns + column; }
};

/// The sum of the cut products, in units of the cut, and two to the highest exponent.
struct CutSums {
  std::array<double, strip> sums;
  std::array<double, strip> highest;
};

void add_ordinary(const Terms& terms, const std::array<float, strip>& old_powers, CutSums& cut) {
  const auto at = [&](const Floats& all, size_t k) {
    return reinterpret_cast<const FloatStrip*>(&all[terms.right_index(k)]);
  };
  // Positive floats are in the order of their bits.
  IntStrip top = *reinterpret_cast<const IntStrip*>(old_powers.data());
#pragma GCC unroll 4
  for (size_t k = 0; k < terms.count; ++k) {
    const auto power =
        reinterpret_cast<IntStrip>(*at(terms.right.powers, k) * terms.left.powers[terms.first + k]);
    top = power > top ? power : top;
  }
  const auto highest = reinterpret_cast<FloatStrip>(top);
  const FloatStrip scale = cut_scale / (highest > 0x1p-90F ? highest : 0x1p-90F);
  IntStrip sum{};
#pragma GCC unroll 4
  for (size_t k = 0; k < terms.count; ++k) {
    sum += __builtin_convertvector(
        *at(terms.right.values, k) * terms.left.values[terms.first + k] * scale, IntStrip);
  }
  using DoubleStrip = double __attribute__((vector_size(8 * strip), aligned(8)));
  *reinterpret_cast<DoubleStrip*>(cut.sums.data()) = __builtin_convertvector(sum, DoubleStrip);
  *reinterpret_cast<DoubleStrip*>(cut.highest.data()) =
      __builtin_convertvector(highest, DoubleStrip);
}

constexpr double lowest_power = 0x1p-133;

/// One over a power of two.
double inverse_power(double power) { return double_of(2 * bits_of(1.0) - bits_of(power)); }

/// The same for any numbers, which may be infinite or NaN.
void add_extreme(const Terms& terms, const std::array<float, strip>& old_powers, CutSums& cut) {
  const auto each_product = [&](Floats Factor::* part, auto visit) {
    for (size_t k = 0; k < terms.count; ++k) {
      const double left = (terms.left.*part)[terms.first + k];
      const float* right = &(terms.right.*part)[terms.right_index(k)];
      KP_INDEPENDENT_LANES
      for (size_t i = 0; i < strip; ++i) visit(i, left * right[i]);
    }
  };
  for (size_t i = 0; i < strip; ++i) cut.highest[i] = std::max<double>(old_powers[i], lowest_power);
  each_product(&Factor::powers,
               [&](size_t i, double power) { cut.highest[i] = std::max(cut.highest[i], power); });
  cut.sums.fill(0);
  each_product(&Factor::values, [&](size_t i, double product) {
    cut.sums[i] += std::trunc(product * cut_scale * inverse_power(cut.highest[i]));
  });
}

/// A sum that is too large becomes infinite.
float float_toward_zero(double sum) {
  const auto nearest = static_cast<float>(sum);
  const bool grew = std::abs(static_cast<double>(nearest)) > std::abs(sum);
  const bool fits = std::abs(sum) < 0x1p128;
  return float_of(bits_of(nearest) - (grew && fits ? 1 : 0));
}

void add_block(const Terms& terms, bool is_ordinary, bool in_halves, float* sums) {
  std::array<float, strip> old_powers;
  const float least = least_normal(in_halves ? Element::f16 : Element::f32);
  KP_INDEPENDENT_LANES
  for (size_t i = 0; i < strip; ++i) old_powers[i] = power_of(sums[i], least);
  CutSums cut;
  is_ordinary ? add_ordinary(terms, old_powers, cut) : add_extreme(terms, old_powers, cut);
  const auto finish = [&](auto round) {
    KP_INDEPENDENT_LANES
    for (size_t i = 0; i < strip; ++i) {
      const double unit = std::max(cut.highest[i], lowest_power) / cut_scale;
      sums[i] = round((cut.sums[i] + std::trunc(sums[i] * inverse_power(unit))) * unit);
    }
  };
  // Adding 0 makes a zero positive.
  if (!in_halves)
    return finish([](double sum) { return canonical(float_toward_zero(sum) + 0.0F); });
  finish([](double sum) {
    const float odd = arithmetic::rounded_to_odd(sum);
    return std::abs(odd) <= 0x1p-25F ? 0.0F : odd;
  });
}

void multiply_floats(const Product& product, const Matrix& a, const Matrix& b,
                     const Product::Picks* picks, Matrix& c) {
  Factor left;
  Factor right;
  Floats sums;
  decode_floats(product.left, a, left.values);
  decode_floats(product.right, b, sums);
  transpose(product.right, sums, right.values);
  decode_floats(product.sums, c, sums);
  const bool is_left_ordinary = left.find_powers(product.left);
  const bool is_ordinary = right.find_powers(product.right) && is_left_ordinary;
  const bool gives_halves = product.result.element == Element::f16;
  const bool in_halves = gives_halves && product.sums.element == Element::f16;

  const size_t columns = product.right.lines;
  const size_t length = product.left.length;
  for (size_t row = 0; row < product.left.lines; ++row) {
    for (size_t column = 0; column < columns; column += strip) {
      for (size_t k = 0; k < length; k += product.block) {
        add_block({left, right, row * length + k, product.block, picks_of(product, picks, row) + k,
                   column, columns},
                  is_ordinary, in_halves, &sums[row * columns + column]);
      }
    }
  }
  if (gives_halves) {
    each_element(product.result, [&](size_t i) { c.as<uint16_t>()[i] = float_to_half(sums[i]); });
  } else {
    each_element(product.result, [&](size_t i) { c.as<float>()[i] = sums[i]; });
  }
}

// ---- Doubles, integers and bits ----

void multiply_doubles(const Product* product, const double* a, const double* b, double* c) {
  const size_t length = product->left.length;
  with_simd([&] {
    for (size_t k = 0; k < length; ++k) {
      std::array<double, strip> right;
      for (size_t i = 0; i < strip; ++i) right[i] = b[i * length + k];
      for (size_t row = 0; row < product->left.lines; ++row) {
        const double left = a[row * length + k];
        double* sums = c + row * strip;
        KP_INDEPENDENT_LANES
        for (size_t i = 0; i < strip; ++i)
          sums[i] = passing_nan(std::fma(left, right[i], sums[i]), right[i], sums[i], left);
      }
    }
  });
}

using Integers = std::array<int32_t, 1024>;

void decode_integers(const Fragment& fragment, const Matrix& matrix, Integers& values) {
  const auto* bytes = matrix.as<uint8_t>();
  const int32_t sign =
      fragment.element == Element::s8 ? 128 : (fragment.element == Element::s4 ? 8 : 0);
  if (bit_size(fragment.element) == 8) {
    each_element(fragment, [&](size_t i) { values[i] = (bytes[i] ^ sign) - sign; });
  } else {
    each_element(fragment,
                 [&](size_t i) { values[i] = ((bytes[i / 2] >> (i % 2 * 4) & 15) ^ sign) - sign; });
  }
}

void multiply_integers(const Product& product, const Matrix& a, const Matrix& b,
                       const Product::Picks* picks, Matrix& c) {
  Integers left;
  Integers right;
  decode_integers(product.right, b, left);
  transpose(product.right, left, right);
  decode_integers(product.left, a, left);
  const size_t columns = product.right.lines;
  const size_t length = product.left.length;
  for (size_t row = 0; row < product.left.lines; ++row) {
    const uint8_t* picked = picks_of(product, picks, row);
    for (size_t column = 0; column < columns; column += strip) {
      IntStrip dot{};
      for (size_t k = 0; k < length; ++k) {
        dot += *reinterpret_cast<const IntStrip*>(&right[picked[k] * columns + column]) *
               left[row * length + k];
      }
      int32_t* sums = c.as<int32_t>() + row * columns + column;
      for (size_t i = 0; i < strip; ++i) {
        const int64_t sum = int64_t{sums[i]} + dot[i];
        sums[i] = static_cast<int32_t>(
            product.saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
      }
    }
  }
}

void multiply_bits(const Product& product, const Matrix& a, const Matrix& b, Matrix& c) {
  const size_t columns = product.right.lines;
  const size_t words = product.left.length / 64;
  for (size_t i = 0; i < product.left.lines * columns; ++i) {
    for (size_t k = 0; k < words; ++k) {
      const uint64_t left = a.as<uint64_t>()[i / columns * words + k];
      const uint64_t right = b.as<uint64_t>()[i % columns * words + k];
      c.as<uint32_t>()[i] += static_cast<uint32_t>(
          std::popcount(product.counts_differences ? left ^ right : left & right));
    }
  }
}

}  // namespace

void Product::check() const {
  const Element factor = left.element;
  const bool is_sparse = left.length != right.length;
  const auto holds_sums = [&](const Fragment& fragment) {
    if (is_integer(factor)) return fragment.element == Element::s32;
    if (factor == Element::f64) return fragment.element == Element::f64 && right.lines == strip;
    return fragment.element == Element::f32 ||
           (fragment.element == Element::f16 && factor == Element::f16);
  };
  const bool factors_agree =
      is_integer(factor) ? bit_size(factor) == bit_size(right.element) : factor == right.element;
  const bool fits = factor == Element::b1 || left.length <= (is_integer(factor) ? 64 : 16);
  if (!holds_sums(sums) || !holds_sums(result) || !factors_agree || !fits ||
      factor == Element::f32 || factor == Element::s32 || (saturates && !is_integer(factor)) ||
      (is_sparse && (factor == Element::f64 || factor == Element::b1)))
    throw Unsupported();
}

void Product::compute(const Matrix& a, const Matrix& b, const Picks* picks, Matrix& c) const {
  if (left.element == Element::f64) {
    constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (rounding == arithmetic::Rounding::nearest)
      return multiply_doubles(this, a.as<double>(), b.as<double>(), c.as<double>());
    return arithmetic::call_in_mode(modes[static_cast<size_t>(rounding)], multiply_doubles, this,
                                    a.as<double>(), b.as<double>(), c.as<double>());
  }
  if (left.element == Element::b1) return with_simd([&] { multiply_bits(*this, a, b, c); });
  if (is_integer(left.element)) return with_simd([&] { multiply_integers(*this, a, b, picks, c); });
  with_simd([&] { multiply_floats(*this, a, b, picks, c); });
}

}  // namespace kp::engine::units
