// wmma, mma, ldmatrix and movmatrix.
#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/engine/units/instructions.hpp"
#include "backends/cpu/engine/units/per_lane.hpp"
#include "backends/cpu/engine/units/product.hpp"

namespace kp::engine::units {
namespace {

using Role = Fragment::Role;
constexpr auto whole_warp = Builder::Timing::whole_warp;

struct Shape {
  uint32_t m;
  uint32_t n;
  uint32_t k;

  /// A GPU works out the transpose of a wide product, with the factors in each other's roles.
  [[nodiscard]] bool is_transposed() const { return n == 32; }
  [[nodiscard]] Fragment a(Element type) const {
    return {is_transposed() ? Role::right : Role::left, type, m, k};
  }
  [[nodiscard]] Fragment b(Element type) const {
    return {is_transposed() ? Role::left : Role::right, type, n, k};
  }
  [[nodiscard]] Fragment c(Element type) const {
    return {Role::sums, type, is_transposed() ? n : m, is_transposed() ? m : n};
  }
};

Shape take_shape(Form& form) {
  form.take("sync");
  form.take("aligned");
  for (const auto [m, n] : {std::array{8U, 8U}, {16U, 8U}, {16U, 16U}, {32U, 8U}, {8U, 32U}}) {
    for (uint32_t k = 4; k <= 256; k *= 2) {
      if (form.take(fmt::format("m{}n{}k{}", m, n, k))) return {m, n, k};
    }
  }
  throw Unsupported();
}

/// The types that are left, in order.
std::vector<Element> take_elements(Form& form) {
  std::vector<Element> all;
  while (const auto index = form.take_one_of(
             {"f16", "bf16", "tf32", "f32", "f64", "s32", "s8", "u8", "s4", "u4", "b1"}))
    all.push_back(static_cast<Element>(*index));
  return all;
}

bool take_row_major(Form& form) {
  const auto order = form.take_one_of({"row", "col"});
  if (!order) throw Unsupported();
  return *order == 0;
}

/// Appends a fragment's registers, without the copies that `wmma` has.
void add_fragment(std::vector<Value>& inputs, Builder& builder, const ptx::Operand& operand,
                  const Fragment& fragment) {
  const size_t end = inputs.size() + fragment.registers();
  add_inputs(inputs, builder, operand, fragment.register_type());
  if (inputs.size() < end) throw Unsupported();
  inputs.resize(end);
}

std::vector<Value> fragment_outputs(Builder& builder, const ptx::Operand& operand,
                                    const Fragment& fragment) {
  std::vector<Value> outputs = outputs_of(builder, operand);
  if (outputs.size() < fragment.registers()) throw Unsupported();
  return outputs;
}

template <class T>
void transpose_elements(const Matrix& from, size_t rows, size_t columns, Matrix& to) {
  for (size_t first = 0; first < rows; first += 4) {
    for (size_t column = 0; column < columns; ++column) {
#pragma GCC unroll 4
      for (size_t row = first; row < first + 4; ++row)
        to.as<T>()[column * rows + row] = from.as<T>()[row * columns + column];
    }
  }
}

/// A `wmma.load` or `wmma.store`. Its inputs are the address, the stride, and what it stores.
struct MatrixTransfer {
  /// A run is a row or a column, whichever is contiguous in memory.
  [[nodiscard]] uint32_t runs() const { return has_lines ? fragment.lines : fragment.length; }
  [[nodiscard]] uint32_t run_length() const { return has_lines ? fragment.length : fragment.lines; }

  template <bool Writes>
  void copy_runs(const Warp& warp, Matrix& matrix) const {
    const auto lane = static_cast<uint32_t>(std::countr_zero(warp.active));
    const uint32_t bits = bit_size(fragment.element);
    const uint32_t size = run_length() * bits / 8;
    const auto stride =
        static_cast<uint64_t>(int64_t{static_cast<int32_t>(warp.in[1][lane])} * bits / 8);
    for (size_t run = 0; run < runs(); ++run) {
      std::byte* there = warp.locate(lane, space, warp.in[0][lane] + run * stride, size,
                                     std::max(bits / 8, has_lines ? 4U : 1U), Writes);
      std::byte* here = &matrix.bytes[run * size];
      for (size_t done = 0; done < size; done += 8)
        std::memcpy((Writes ? there : here) + done, (Writes ? here : there) + done, 8);
    }
  }

  void turn(const Matrix& from, size_t rows, size_t columns, Matrix& to) const {
    constexpr std::array sizes{transpose_elements<uint8_t>, transpose_elements<uint16_t>,
                               transpose_elements<uint32_t>, transpose_elements<uint64_t>};
    sizes[static_cast<size_t>(std::countr_zero(bit_size(fragment.element) / 8))](from, rows,
                                                                                 columns, to);
  }

  void load(Warp& warp) const {
    Matrix stored;
    Matrix turned;
    copy_runs<false>(warp, stored);
    if (!has_lines) turn(stored, runs(), run_length(), turned);
    fragment.write(has_lines ? stored : turned, warp.out);
  }

  void store(Warp& warp) const {
    Matrix held;
    Matrix turned;
    fragment.read(warp.in.subspan(2), held);
    if (!has_lines) turn(held, run_length(), runs(), turned);
    copy_runs<true>(warp, has_lines ? held : turned);
  }

  Fragment fragment;
  ptx::Space space;
  bool has_lines;  ///< whether the runs are the fragment's lines
};

void lower_transfer(Form& form, Builder& builder, bool stores) {
  const auto matrix = form.take_one_of({"a", "b", "c", "d"});
  const bool is_row_major = take_row_major(form);
  const Shape shape = take_shape(form);
  const std::vector<Element> types = take_elements(form);
  if (!matrix || types.size() != 1) throw Unsupported();
  const bool lines_are_rows = matrix == 0 || (matrix != 1 && !shape.is_transposed());
  const MatrixTransfer transfer{
      matrix == 0 ? shape.a(types[0]) : (matrix == 1 ? shape.b(types[0]) : shape.c(types[0])),
      form.take_space(), is_row_major == lines_are_rows};
  if (!transfer.has_lines && bit_size(types[0]) < 8) throw Unsupported();

  std::vector<Value> inputs{builder.address(form[stores ? 0 : 1], transfer.space),
                            form.operand_count() > 2 ? builder.input(form[2], ptx::Type::u32)
                                                     : builder.constant(transfer.run_length())};
  if (stores) {
    add_fragment(inputs, builder, form[1], transfer.fragment);
    builder.each_warp([=](Warp& warp) { transfer.store(warp); }, {}, std::move(inputs), whole_warp);
  } else {
    builder.each_warp([=](Warp& warp) { transfer.load(warp); },
                      fragment_outputs(builder, form[0], transfer.fragment), std::move(inputs),
                      whole_warp);
  }
}

/// Reads a sparse factor's metadata, in which each 2 bits place one unit within a chunk of four.
Product::Picks sparse_picks(const Fragment& left, const Warp::Lanes& metadata, size_t selector) {
  const uint32_t bits = bit_size(left.element);
  const uint32_t unit_bits = bits >= 16 ? 16 : 8;
  const uint32_t units = left.length * bits / unit_bits;
  // Of each four lanes, a few hold the metadata of rows `r` and `r + 8`.
  const size_t first_lane = selector * units / 8 % 4;
  Product::Picks picks;
  for (size_t row = 0; row < left.lines; ++row) {
    for (size_t k = 0; k < left.length; ++k) {
      const size_t unit = k * bits / unit_bits;
      const size_t per_row = unit_bits == 16 ? 8 : 16;
      const size_t field = (unit / per_row * 2 + row / 8) * per_row + unit % per_row;
      const uint64_t place =
          metadata[row % 8 * 4 + (first_lane + field / 16) % 4] >> (field % 16 * 2) & 3;
      const uint64_t bit = (unit / 2 * 4 + place) * unit_bits + k * bits % unit_bits;
      picks[row * left.length + k] = static_cast<uint8_t>(bit / bits);
    }
  }
  return picks;
}

/// `types` are those of d, a, b and c.
void lower_product(Form& form, Builder& builder, const Shape& shape,
                   const std::vector<Element>& types, bool is_sparse) {
  const Fragment a = Shape{shape.m, shape.n, is_sparse ? shape.k / 2 : shape.k}.a(types[1]);
  const Fragment b = shape.b(types[2]);
  const bool swaps = shape.is_transposed();
  // wmma rounds twice where its factors are tf32.
  const uint32_t block = form.name() == "wmma" && a.element == Element::tf32 ? 4 : a.length;
  Product product{swaps ? b : a, swaps ? a : b, shape.c(types[3]), shape.c(types[0]), block};
  product.saturates = form.take("satfinite");
  if (a.element == Element::f64)
    product.rounding = arithmetic::take_rounding(form).value_or(product.rounding);
  if (a.element == Element::b1 && form.take("popc"))
    product.counts_differences = form.take_one_of({"xor", "and"}) == 0;
  product.check();

  std::vector<Value> inputs;
  add_fragment(inputs, builder, form[swaps ? 2 : 1], product.left);
  add_fragment(inputs, builder, form[swaps ? 1 : 2], product.right);
  add_fragment(inputs, builder, form[3], product.sums);
  if (is_sparse) inputs.push_back(builder.input(form[4], ptx::Type::b32));
  const auto multiply = [product, is_sparse, selector = is_sparse ? form[5].bits : 0](Warp& warp) {
    Matrix left;
    Matrix right;
    Matrix sums;
    const auto rest = warp.in.subspan(product.left.registers());
    product.left.read(warp.in, left);
    product.right.read(rest, right);
    product.sums.read(rest.subspan(product.right.registers()), sums);
    Product::Picks picks;
    if (is_sparse) picks = sparse_picks(product.left, warp.in.back(), selector);
    product.compute(left, right, is_sparse ? &picks : nullptr, sums);
    product.result.write(sums, warp.out);
  };
  builder.each_warp(multiply, fragment_outputs(builder, form[0], product.result), std::move(inputs),
                    whole_warp);
}

/// `mma.m8n8k4` of halves is four products, each among lanes `4q` to `4q + 3` and those 16 higher.
/// A GPU of today works it out with plain floats.
struct QuadProducts {
  /// Of the eight lanes of `lane`'s product.
  static size_t member(size_t lane, size_t index) {
    return (lane & 12) + index % 4 + index / 4 * 16;
  }
  static size_t index_of(size_t lane) { return lane % 4 + lane / 16 * 4; }

  static float half_at(std::span<const Warp::Lanes> registers, size_t lane, size_t i) {
    return half_to_float(static_cast<uint16_t>(registers[i / 2][lane] >> (i % 2 * 16)));
  }

  static float factor(std::span<const Warp::Lanes> registers, bool holds_lines, size_t lane,
                      size_t line, size_t k) {
    return holds_lines ? half_at(registers, member(lane, line), k)
                       : half_at(registers, member(lane, line / 4 * 4 + k), line % 4);
  }

  void operator()(Warp& warp) const {
    const bool gives_halves = warp.out.size() == 4;
    const auto sums = warp.in.subspan(4);
    for (size_t lane = 0; lane < warp_size; ++lane) {
      for (size_t i = 0; i < 8; ++i) {
        const size_t row = gives_halves ? index_of(lane) : (index_of(lane) & 5) + (i & 2);
        const size_t column = gives_halves ? i : (i & 5) + (lane & 2);
        const float old = sums.size() == 4 ? half_at(sums, member(lane, row), column)
                                           : float_of(static_cast<uint32_t>(sums[i][lane]));
        const auto term = [&](size_t k) {
          return factor(warp.in, a_is_row_major, lane, row, k) *
                 factor(warp.in.subspan(2), !b_is_row_major, lane, column, k);
        };
        const float sum = gives_halves ? term(0) + term(1) + old + term(2) + term(3)
                                       : 0.0F + term(0) + term(1) + term(2) + term(3) + old;
        if (!gives_halves) {
          warp.out[i][lane] = bits_of(canonical(sum));
        } else {
          uint64_t& pair = warp.out[i / 2][lane];
          pair = (pair >> 16 & 0xffff) | uint64_t{float_to_half(sum)} << 16;
        }
      }
    }
  }

  bool a_is_row_major;
  bool b_is_row_major;
};

void lower_quad_products(Form& form, Builder& builder, const QuadProducts& products,
                         bool adds_floats) {
  std::vector<Value> inputs;
  if (add_inputs(inputs, builder, form[1], ptx::Type::b32) != 2) throw Unsupported();
  if (add_inputs(inputs, builder, form[2], ptx::Type::b32) != 2) throw Unsupported();
  const size_t sums =
      add_inputs(inputs, builder, form[3], adds_floats ? ptx::Type::f32 : ptx::Type::b32);
  std::vector<Value> outputs = outputs_of(builder, form[0]);
  if (sums != (adds_floats ? 8 : 4) || (outputs.size() != 8 && outputs.size() != sums))
    throw Unsupported();
  builder.each_warp(products, std::move(outputs), std::move(inputs), whole_warp);
}

/// 8 rows of 8 halves. Lane `4r + i` holds elements `2i` and `2i + 1` of row `r`.
using Square = std::array<std::array<uint16_t, 8>, 8>;

void spread_square(const Square& square, bool transposes, Warp::Lanes& lanes) {
  if (!transposes) {
    const auto pairs = std::bit_cast<std::array<uint32_t, warp_size>>(square);
    std::ranges::copy(pairs, lanes.begin());
    return;
  }
  for (size_t row = 0; row < 8; ++row) {
    for (size_t i = 0; i < 4; ++i)
      lanes[4 * row + i] = square[2 * i][row] | uint32_t{square[2 * i + 1][row]} << 16;
  }
}

void take_square(Form& form) {
  for (const std::string_view modifier : {"sync", "aligned", "m8n8", "b16"}) {
    if (!form.take(modifier)) throw Unsupported();
  }
}

}  // namespace

void lower_wmma(Form& form, Builder& builder) {
  if (const auto way = form.take_one_of({"load", "store"}))
    return lower_transfer(form, builder, way == 1);
  if (!form.take("mma")) throw Unsupported();
  // A fragment is the same whichever order it was loaded from.
  take_row_major(form);
  take_row_major(form);
  std::vector<Element> types = take_elements(form);
  if (types.size() == 2) types = std::vector{types[0], Element::f16, Element::f16, types[1]};
  if (types.size() != 4) throw Unsupported();
  lower_product(form, builder, take_shape(form), types, false);
}

void lower_mma(Form& form, Builder& builder) {
  const bool is_sparse = form.take_one_of({"sp", "sp::ordered_metadata"}).has_value();
  const Shape shape = take_shape(form);
  const QuadProducts orders{take_row_major(form), take_row_major(form)};
  const std::vector<Element> types = take_elements(form);
  if (types.size() != 4 || shape.n != 8 || shape.m > 16) throw Unsupported();
  if (shape.m == 8 && shape.k == 4 && types[1] == Element::f16)
    return lower_quad_products(form, builder, orders, types[3] == Element::f32);
  if (!orders.a_is_row_major || orders.b_is_row_major) throw Unsupported();
  lower_product(form, builder, shape, types, is_sparse);
}

void lower_ldmatrix(Form& form, Builder& builder) {
  take_square(form);
  const auto count = form.take_one_of({"x1", "x2", "x4"});
  const ptx::Space space = form.take_space();
  std::vector<Value> outputs = outputs_of(builder, form[0]);
  if (!count || outputs.size() != size_t{1} << *count) throw Unsupported();
  const auto load = [space, transposes = form.take("trans")](Warp& warp) {
    uint32_t lane = 0;
    for (Warp::Lanes& lanes : warp.out) {
      Square square{};
      for (auto& row : square) {
        if ((warp.active >> lane & 1) != 0)
          std::memcpy(&row, warp.locate(lane, space, warp.in[0][lane], 16, 16, false), sizeof row);
        ++lane;
      }
      spread_square(square, transposes, lanes);
    }
  };
  builder.each_warp(load, std::move(outputs), {builder.address(form[1], space)}, whole_warp);
}

void lower_movmatrix(Form& form, Builder& builder) {
  take_square(form);
  if (!form.take("trans")) throw Unsupported();
  const auto move = [](Warp& warp) {
    const auto pairs =
        per_lane([&](size_t lane) { return static_cast<uint32_t>(warp.in[0][lane]); });
    spread_square(std::bit_cast<Square>(pairs), true, warp.out[0]);
  };
  builder.each_warp(move, {builder.output(form[0])}, {builder.input(form[1], ptx::Type::b32)},
                    whole_warp);
}

}  // namespace kp::engine::units
