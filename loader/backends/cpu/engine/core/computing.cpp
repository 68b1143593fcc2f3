// The steps that compute a register from others.
#include <numeric>

#include "backends/cpu/engine/core/operands.hpp"

namespace kp::engine::steps {
namespace {

using Inputs = std::array<Register*, 4>;

Vector* apply(Tile& tile, const Elementwise& operation, const Inputs& inputs, uint32_t warps) {
  Operands<> operands(tile, operation, warps);
  for (size_t i = 0; i < operation.arity; ++i) operands.set(i, *inputs[i]);
  return operands.apply();
}

/// The remembered result, if every input is uniform or lasting; else null.
Vector* recall(Tile& tile, const Elementwise& operation, const Inputs& inputs) {
  for (size_t i = 0; i < operation.arity; ++i) {
    if (i == 3 || (inputs[i]->vector && !inputs[i]->vector->is_lasting)) return nullptr;
  }
  if (!tile.memo.is_in_use()) return nullptr;
  Memo::Key key{&operation};
  for (size_t i = 0; i < operation.arity; ++i) key.inputs[i] = *inputs[i];
  return tile.memo.find(key, [&] { return apply(tile, operation, inputs, tile.all.warps()); });
}

[[gnu::noinline]] Register evaluate(Tile& tile, const Elementwise& operation,
                                    const Inputs& inputs) {
  if (tile.lone) {
    std::array<uint64_t, 4> in{};
    for (size_t i = 0; i < operation.arity; ++i)
      in[i] = Registers::in_lane(*inputs[i], operation.inputs[i], *tile.lone);
    return {operation.one(in[0], in[1], in[2], in[3])};
  }
  Vector* known = recall(tile, operation, inputs);
  return Registers::plain(known ? known : apply(tile, operation, inputs, tile.active.warps()));
}

template <size_t Arity>
[[gnu::noinline]] const Step* compute_vectors(Tile& tile, const Step* step) {
  const auto& operation = step->details<Elementwise>();
  Inputs inputs{};
  bool may_be_known = true;
#pragma GCC unroll 4
  for (size_t i = 0; i < Arity; ++i) {
    inputs[i] = &tile.slots[step->slots[1 + i]];
    may_be_known &= !inputs[i]->vector || inputs[i]->vector->is_lasting;
  }
  if (may_be_known || tile.lone) {
    tile.write(step->slots[0], evaluate(tile, operation, inputs), operation.result);
    return step + 1;
  }
  Operands<Arity> operands(tile, operation, tile.active.warps());
#pragma GCC unroll 4
  for (size_t i = 0; i < Arity; ++i) operands.set(i, *inputs[i]);
  tile.write(step->slots[0], Registers::plain(operands.apply()), operation.result);
  return step + 1;
}

template <size_t Arity>
const Step* compute_step(Tile& tile, const Step* step) {
  std::array<uint64_t, 4> bases{};
#pragma GCC unroll 4
  for (size_t i = 0; i < Arity; ++i) {
    const Register& input = tile.slots[step->slots[1 + i]];
    if (input.vector) return compute_vectors<Arity>(tile, step);
    bases[i] = input.base;
  }
  const auto& operation = step->details<Elementwise>();
  tile.write(step->slots[0], {operation.one(bases[0], bases[1], bases[2], bases[3])},
             operation.result);
  return step + 1;
}

template <Width W>
using WordOf = std::conditional_t<W == Width::wide, uint64_t, uint32_t>;

template <class Word>
Word sum_of(Word a, Word b) {
  return a + b;
}
template <class Word>
Word product_of(Word a, Word b) {
  return a * b;
}
int64_t wide_product_of(int32_t a, int32_t b) { return int64_t{a} * b; }
uint64_t zero_extended(uint32_t a) { return a; }
uint32_t low_half(uint64_t a) { return static_cast<uint32_t>(a); }
template <class Number, bool Negated>
bool is_less(Number a, Number b) {
  return (a < b) != Negated;
}

/// `a.scale * a.vector + b.scale * b.vector`, in 32 bits.
Vector* combine(Tile& tile, const Register& a, const Register& b, uint32_t warps) {
  Vector* vector = tile.pool.take(false);
  with_simd([out = vector->words<uint32_t>(), x = a.vector->words<uint32_t>(),
             y = b.vector->words<uint32_t>(), p = static_cast<uint32_t>(a.scale),
             q = static_cast<uint32_t>(b.scale), warps] {
    const auto fill = [=](auto number) {
      each_bit(warps, [=](uint32_t warp) {
        const size_t first = size_t{warp} * warp_size;
        KP_INDEPENDENT_LANES
        for (size_t i = 0; i < warp_size; ++i) out[first + i] = number(x[first + i], y[first + i]);
      });
    };
    if (p == 1 && q == 1) {
      fill([](uint32_t u, uint32_t v) { return u + v; });
    } else if (q == 1) {
      fill([=](uint32_t u, uint32_t v) { return p * u + v; });
    } else if (p == 1) {
      fill([=](uint32_t u, uint32_t v) { return u + q * v; });
    } else {
      fill([=](uint32_t u, uint32_t v) { return p * u + q * v; });
    }
  });
  return vector;
}

/// The greatest factor that leaves the vectors' sum small enough for 32 bits; none if it is not.
std::optional<int64_t> common_scale(Tile& tile, const Register& a, const Register& b) {
  const auto x = tile.interval({0, a.scale, a.vector}, Width::wide, true, false);
  const auto y = x.is_known ? tile.interval({0, b.scale, b.vector}, Width::wide, true, false) : x;
  if (!y.is_known) return {};
  const int64_t factor = std::gcd(x.scale, y.scale);
  const int64_t most = factor * std::numeric_limits<int32_t>::max() / 2;
  const bool fits = std::max({-x.low, x.high, -y.low, y.high}) <= most;
  return fits && factor != 0 ? std::optional(factor) : std::nullopt;
}

template <Width W>
[[gnu::noinline]] Register add_vectors(Tile& tile, Register& a, Register& b) {
  if (a.vector == b.vector)
    return Registers::shared({a.base + b.base, a.scale + b.scale, a.vector});
  std::optional<int64_t> factor = 1;
  if (W == Width::wide && !tile.lone) factor = common_scale(tile, a, b);
  if (!factor || tile.lone) return evaluate(tile, vectorised<sum_of<WordOf<W>>>, {&a, &b});
  const auto part = [&](const Register& whole) {
    const auto scale = static_cast<int64_t>(whole.scale);
    return Register{0, static_cast<uint64_t>(W == Width::wide ? scale / *factor : scale),
                    whole.vector};
  };
  const Register x = part(a);
  const Register y = part(b);
  Vector* sum = nullptr;
  if (x.vector->is_lasting && y.vector->is_lasting && tile.memo.is_in_use()) {
    sum = tile.memo.find({nullptr, {x, y}}, [&] { return combine(tile, x, y, tile.all.warps()); });
  }
  return {a.base + b.base, static_cast<uint64_t>(*factor),
          sum ? sum : combine(tile, x, y, tile.active.warps())};
}

template <Width W>
const Step* move_step(Tile& tile, const Step* step) {
  tile.write(step->slots[0], Registers::shared(tile.slots[step->slots[1]]), W);
  return step + 1;
}

template <Width W>
[[gnu::always_inline]] inline Register added(Tile& tile, Register& a, Register& b) {
  if (a.vector && b.vector) return add_vectors<W>(tile, a, b);
  return Registers::shared(
      {a.base + b.base, a.vector ? a.scale : b.scale, a.vector ? a.vector : b.vector});
}

template <Width W>
const Step* add_step(Tile& tile, const Step* step) {
  tile.write(step->slots[0], added<W>(tile, tile.slots[step->slots[1]], tile.slots[step->slots[2]]),
             W);
  return step + 1;
}

template <Width W>
[[gnu::noinline]] Register multiply_vectors(Tile& tile, Register& a, Register& b) {
  const auto is_widened = [](const Register& value) {
    return value.base == 0 && value.scale == 1 && !value.vector->is_wide;
  };
  if (W == Width::wide && is_widened(a) && is_widened(b))
    return evaluate(tile, vectorised<wide_product_of>, {&a, &b});
  return evaluate(tile, vectorised<product_of<WordOf<W>>>, {&a, &b});
}

template <Width W>
[[gnu::always_inline]] inline Register multiplied(Tile& tile, Register& a, Register& b) {
  if (a.vector && b.vector) return multiply_vectors<W>(tile, a, b);
  const uint64_t scale = static_cast<WordOf<W>>(a.vector ? a.scale * b.base : b.scale * a.base);
  Vector* vector = a.vector ? a.vector : b.vector;
  return Registers::shared({a.base * b.base, scale, scale != 0 ? vector : nullptr});
}

template <Width W>
const Step* multiply_step(Tile& tile, const Step* step) {
  tile.write(step->slots[0],
             multiplied<W>(tile, tile.slots[step->slots[1]], tile.slots[step->slots[2]]), W);
  return step + 1;
}

[[gnu::noinline]] Register widen_vector(Tile& tile, Register& value, bool is_signed) {
  if (is_signed && Registers::is_plain(value, Width::narrow))
    return Registers::shared(Registers::plain(value.vector));
  if (const auto range = tile.interval(value, Width::narrow, is_signed, false); range.is_known) {
    return Registers::shared(
        {static_cast<uint64_t>(range.base), static_cast<uint64_t>(range.scale), value.vector});
  }
  if (!is_signed) return evaluate(tile, vectorised<zero_extended>, {&value});
  return Registers::plain(tile.spelt_out(value, Width::narrow, tile.active.warps()));
}

template <bool Signed>
[[gnu::always_inline]] inline Register widened(Tile& tile, Register& value) {
  if (value.vector && !tile.lone) return widen_vector(tile, value, Signed);
  const uint64_t low = Registers::in_lane(value, Width::narrow, tile.lone.value_or(0));
  return {Signed ? static_cast<uint64_t>(static_cast<int32_t>(low)) : low};
}

template <bool Signed>
const Step* widen_step(Tile& tile, const Step* step) {
  tile.write(step->slots[0], widened<Signed>(tile, tile.slots[step->slots[1]]), Width::wide);
  return step + 1;
}

/// Gives up `a`.
template <Width W>
[[gnu::always_inline]] inline const Step* finish_multiply_add(Tile& tile, const Step* step,
                                                              Register a) {
  Register product = multiplied<W>(tile, a, tile.slots[step->slots[2]]);
  tile.pool.release(a.vector);
  tile.write(step->slots[0], added<W>(tile, product, tile.slots[step->slots[3]]), W);
  tile.pool.release(product.vector);
  return step + 1;
}

template <Width W>
const Step* multiply_add_step(Tile& tile, const Step* step) {
  return finish_multiply_add<W>(tile, step, Registers::shared(tile.slots[step->slots[1]]));
}

template <bool Signed>
const Step* index_step(Tile& tile, const Step* step) {
  return finish_multiply_add<Width::wide>(tile, step,
                                          widened<Signed>(tile, tile.slots[step->slots[1]]));
}

template <class Word>
Word chosen_by(bool holds, Word a, Word b) {
  const Word mask = Word{0} - static_cast<Word>(holds);
  return (a & mask) | (b & ~mask);
}

/// Between a number and its negative or its complement, for example.
[[gnu::noinline]] Vector* choose_between_forms(Tile& tile, Vector& predicate, const Register& a,
                                               const Register& b) {
  Vector* result = tile.pool.take(false);
  with_simd([&, words = result->words<uint32_t>(), numbers = a.vector->words<uint32_t>()] {
    const auto a_base = static_cast<uint32_t>(a.base);
    const auto b_base = static_cast<uint32_t>(b.base);
    const auto a_scale = static_cast<uint32_t>(a.scale);
    const auto b_scale = static_cast<uint32_t>(b.scale);
    each_bit(tile.active.warps(), [&](size_t warp) {
      const lanes::Reader<bool> holds(predicate.words<uint32_t>(), warp);
      const uint32_t* in = numbers + warp * warp_size;
      uint32_t* out = words + warp * warp_size;
      KP_INDEPENDENT_LANES
      for (size_t lane = 0; lane < warp_size; ++lane) {
        out[lane] = chosen_by(holds[lane], a_base, b_base) +
                    chosen_by(holds[lane], a_scale, b_scale) * in[lane];
      }
    });
  });
  return result;
}

/// Where all the threads choose alike, the value keeps its closed form.
template <Width W>
const Step* select_step(Tile& tile, const Step* step) {
  const Register& predicate = tile.slots[step->slots[1]];
  if (predicate.vector) {
    const Register& a = tile.slots[step->slots[2]];
    const Register& b = tile.slots[step->slots[3]];
    if (W == Width::wide || !a.vector || a.vector != b.vector || a.vector->is_lasting)
      return compute_vectors<3>(tile, step);
    tile.write(step->slots[0],
               Registers::plain(choose_between_forms(tile, *predicate.vector, a, b)), W);
    return step + 1;
  }
  tile.write(step->slots[0],
             Registers::shared(tile.slots[step->slots[predicate.base != 0 ? 2 : 3]]), W);
  return step + 1;
}

/// Whether its range costs nothing to learn.
bool is_summarised(const Register& value) {
  return !value.vector || value.vector->is_lasting || value.vector->has_whole;
}

template <Width W, class Number>
[[gnu::noinline]] Register compare_vectors(Tile& tile, Register& a, Register& b, bool negated) {
  if (!tile.lone && is_summarised(a) && is_summarised(b)) {
    const auto x = tile.interval(a, W, std::is_signed_v<Number>, false);
    const auto y = tile.interval(b, W, std::is_signed_v<Number>, false);
    if (x.is_known && y.is_known && (x.high < y.low || x.low >= y.high))
      return {(x.high < y.low) != negated ? 1U : 0U};
  }
  return evaluate(tile,
                  negated ? vectorised<is_less<Number, true>> : vectorised<is_less<Number, false>>,
                  {&a, &b});
}

template <Width W, class Number>
const Step* less_step(Tile& tile, const Step* step) {
  Register& a = tile.slots[step->slots[1]];
  Register& b = tile.slots[step->slots[2]];
  if (a.vector || b.vector) {
    tile.write(step->slots[0], compare_vectors<W, Number>(tile, a, b, step->number != 0),
               Width::predicate);
  } else {
    const bool holds = static_cast<Number>(a.base) < static_cast<Number>(b.base);
    tile.write(step->slots[0], {static_cast<uint64_t>(holds) ^ static_cast<uint64_t>(step->number)},
               Width::predicate);
  }
  return step + 1;
}

}  // namespace

Handler compute(const Elementwise& operation) {
  constexpr std::array<Handler, 5> by_arity{compute_step<0>, compute_step<1>, compute_step<2>,
                                            compute_step<3>, compute_step<4>};
  return by_arity.at(operation.arity);
}

Handler move(Width width) {
  if (width == Width::predicate) return move_step<Width::predicate>;
  return width == Width::wide ? move_step<Width::wide> : move_step<Width::narrow>;
}

Handler add(Width width) {
  return width == Width::wide ? add_step<Width::wide> : add_step<Width::narrow>;
}

Handler multiply(Width width) {
  return width == Width::wide ? multiply_step<Width::wide> : multiply_step<Width::narrow>;
}

Step select(Width width) {
  if (width == Width::wide)
    return {.run = select_step<Width::wide>, .data = &vectorised<chosen_by<uint64_t>>};
  return {.run = select_step<Width::narrow>, .data = &vectorised<chosen_by<uint32_t>>};
}

Handler multiply_add(Width width) {
  return width == Width::wide ? multiply_add_step<Width::wide> : multiply_add_step<Width::narrow>;
}

Handler index(bool is_signed) { return is_signed ? index_step<true> : index_step<false>; }

Handler widen(bool is_signed) { return is_signed ? widen_step<true> : widen_step<false>; }

const Step* narrow(Tile& tile, const Step* step) {
  Register& value = tile.slots[step->slots[1]];
  tile.write(step->slots[0],
             value.vector && value.vector->is_wide ? evaluate(tile, vectorised<low_half>, {&value})
                                                   : Registers::shared(value),
             Width::narrow);
  return step + 1;
}

Handler less(Width width, bool is_signed) {
  if (width == Width::wide)
    return is_signed ? less_step<Width::wide, int64_t> : less_step<Width::wide, uint64_t>;
  return is_signed ? less_step<Width::narrow, int32_t> : less_step<Width::narrow, uint32_t>;
}

}  // namespace kp::engine::steps
