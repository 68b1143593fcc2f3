// Logic, comparisons and selections.

#include <functional>
#include <limits>

#include "backends/cpu/engine/arithmetic/halves.hpp"
#include "backends/cpu/engine/arithmetic/lowerings.hpp"

namespace kp::engine::arithmetic {
namespace {

template <class Operator>
struct Bitwise {
  template <class T>
  static T of(T a, T b) {
    return Operator()(a, b);
  }
};

/// Logic on predicates takes one word for each warp.
template <class Operator>
struct OnPredicates {
  static bool one(bool a, bool b) { return (Operator()(uint32_t{a}, uint32_t{b}) & 1) != 0; }
  static void many(const LaneArrays& given) {
    const LaneArrays arrays = given;
    const auto* a = static_cast<const uint32_t*>(arrays.in[0]);
    const auto* b = static_cast<const uint32_t*>(arrays.in[1]);
    for (uint32_t left = arrays.warps; left != 0; left &= left - 1) {
      const auto warp = static_cast<uint32_t>(std::countr_zero(left));
      static_cast<uint32_t*>(arrays.out)[warp] =
          Operator()(a[warp & arrays.varies[0]], b[warp & arrays.varies[1]]);
    }
  }
  static constexpr Elementwise operation = lanes::Of<one>::with(many);
};

/// Both of its inputs are the same predicate.
struct NotFirst {
  uint32_t operator()(uint32_t a, uint32_t /*same*/) const { return ~a; }
};

void negate_into(Value out, Builder& builder, Value predicate) {
  builder.compute(OnPredicates<NotFirst>::operation, out, {predicate, predicate});
}

template <class T>
T is_zero(T a) {
  return a == 0 ? 1 : 0;
}

/// Bit `4a + 2b + c` of the table is the result for those bits.
uint32_t looked_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  const auto choose = [](uint32_t by, uint32_t yes, uint32_t no) {
    return (by & yes) | (~by & no);
  };
  const auto by_c = [&](uint32_t row) {
    return choose(c, 0 - (table >> (row + 1) & 1), 0 - (table >> row & 1));
  };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

uint32_t selected_pair(uint32_t truth, bool lower, bool upper) {
  return (lower ? truth : 0) | (upper ? truth << 16 : 0);
}

enum class Relation : uint8_t { equal, unequal, less, at_most, ordered };

/// A comparison is a relation that no NaN is in, perhaps with its sides swapped, or its opposite.
struct Comparison {
  Relation relation;
  bool swapped = false;
  bool negated = false;
};

Comparison take_comparison(Form& form, Type type) {
  using enum Relation;
  constexpr std::array<Comparison, 6> of_numbers{
      {{equal}, {unequal}, {less}, {at_most}, {less, true}, {at_most, true}}};
  if (const auto index = form.take_one_of({"eq", "ne", "lt", "le", "gt", "ge"}))
    return of_numbers[*index];
  if (!ptx::is_float(type)) {
    require(!ptx::is_signed(type));
    return of_numbers[2 + required(form.take_one_of({"lo", "ls", "hi", "hs"}))];
  }
  if (const auto index = form.take_one_of({"num", "nan"})) return {ordered, false, *index == 1};
  Comparison opposite =
      of_numbers[required(form.take_one_of({"neu", "equ", "geu", "gtu", "leu", "ltu"}))];
  opposite.negated = true;
  return opposite;
}

template <class T, Relation Which, bool Negated, bool Flushes>
bool related(T a, T b) {
  if constexpr (Flushes) return related<T, Which, Negated, false>(flushed(a), flushed(b));
  if constexpr (Which == Relation::equal) return (a == b) != Negated;
  if constexpr (Which == Relation::less) return (a < b) != Negated;
  if constexpr (Which == Relation::at_most) return (a <= b) != Negated;
  if constexpr (Which == Relation::unequal) return std::islessgreater(a, b) != Negated;
  if constexpr (Which == Relation::ordered) return std::isunordered(a, b) == Negated;
}

template <class T, bool Flushes, Relation Which>
const Elementwise& relation_or_opposite(bool negated) {
  return negated ? vectorised<related<T, Which, true, Flushes>>
                 : vectorised<related<T, Which, false, Flushes>>;
}

template <class T, bool Flushes>
const Elementwise& float_comparison(const Comparison& comparison) {
  using enum Relation;
  constexpr std::array choices{
      relation_or_opposite<T, Flushes, equal>, relation_or_opposite<T, Flushes, unequal>,
      relation_or_opposite<T, Flushes, less>, relation_or_opposite<T, Flushes, at_most>,
      relation_or_opposite<T, Flushes, ordered>};
  return choices[static_cast<size_t>(comparison.relation)](comparison.negated);
}

const Elementwise& equality(Type type, bool negated) {
  return is_wide(type) ? relation_or_opposite<uint64_t, false, Relation::equal>(negated)
                       : relation_or_opposite<uint32_t, false, Relation::equal>(negated);
}

template <bool Negated>
bool masked_equal(uint32_t a, uint32_t mask, uint32_t b) {
  return ((a & mask) == b) != Negated;
}

/// Takes `.and`, `.or` or `.xor`; null if there is none.
const Elementwise* take_combination(Form& form) {
  constexpr std::array all{&OnPredicates<std::bit_and<>>::operation,
                           &OnPredicates<std::bit_or<>>::operation,
                           &OnPredicates<std::bit_xor<>>::operation};
  const auto index = form.take_one_of({"and", "or", "xor"});
  return index ? all[*index] : nullptr;
}

/// What `set` and `setp` share: they compare operands 1 and 2, and may combine that with operand 3.
class Test {
 public:
  Test(Form& form, Builder& builder)
      : builder_(builder),
        type_(form.take_type()),
        comparison_(take_comparison(form, type_)),
        flushes_(form.take("ftz")),
        combination_(take_combination(form)),
        operands_(form, builder, combination_ == nullptr ? 3 : 4) {
    require(is_integer(type_) || (ptx::is_float(type_) && type_ != Type::tf32));
  }

  [[nodiscard]] bool has_two_halves() const { return is_pair(type_); }

  void write(Value out, bool upper, bool negated) const {
    if (combination_ == nullptr && !negated) return compare_into(out, upper);
    const Value holds = builder_.temporary(Width::predicate);
    compare_into(holds, upper);
    if (negated) negate_into(combination_ == nullptr ? out : holds, builder_, holds);
    if (combination_ != nullptr)
      builder_.compute(*combination_, out, {holds, operands_.in(3, Type::pred)});
  }

  [[nodiscard]] Value result(bool upper, bool negated = false) const {
    const Value out = builder_.temporary(Width::predicate);
    write(out, upper, negated);
    return out;
  }

 private:
  [[nodiscard]] Value side(size_t index, bool upper) const {
    if (!is_half(type_)) return operands_.extended(index, type_);
    return unpacked(builder_, operands_.in(index, type_), type_, upper, flushes_);
  }

  [[nodiscard]] const Elementwise& on_floats() const {
    if (type_ == Type::f64) return float_comparison<double, false>(comparison_);
    return flushes_ && type_ == Type::f32 ? float_comparison<float, true>(comparison_)
                                          : float_comparison<float, false>(comparison_);
  }

  void compare_into(Value out, bool upper) const {
    const Value a = side(comparison_.swapped ? 2 : 1, upper);
    const Value b = side(comparison_.swapped ? 1 : 2, upper);
    if (ptx::is_float(type_)) return builder_.compute(on_floats(), out, {a, b});
    const Type as_signed = is_wide(type_) ? Type::s64 : Type::s32;
    const Type as_unsigned = is_wide(type_) ? Type::u64 : Type::u32;
    const Type order = ptx::is_signed(type_) ? as_signed : as_unsigned;
    if (comparison_.relation == Relation::less) return builder_.less(out, a, b, order, false);
    if (comparison_.relation == Relation::at_most) return builder_.less(out, b, a, order, true);
    builder_.compute(equality(type_, comparison_.relation == Relation::unequal), out, {a, b});
  }

  Builder& builder_;
  Type type_;
  Comparison comparison_;
  bool flushes_;
  const Elementwise* combination_;
  Operands operands_;
};

bool has_two_outputs(const Form& form) { return form[0].kind == ptx::Operand::Kind::pair; }

void lower_set_predicate(Form& form, Builder& builder) {
  const Test test(form, builder);
  if (!has_two_outputs(form)) return test.write(builder.output(form[0]), false, false);
  const Value first = test.result(false);
  test.write(builder.output(form[0].parts.at(1)), test.has_two_halves(), !test.has_two_halves());
  builder.move(builder.output(form[0].parts.at(0)), first);
}

/// What `set` writes for true.
uint32_t truth_of(Type type) {
  if (type == Type::f32) return bits_of(1.0F);
  if (is_half(type)) return is_bfloat(type) ? float_to_bfloat(1) : float_to_half(1);
  require(is_integer(type) && !is_wide(type));
  return UINT32_MAX;
}

void lower_set(Form& form, Builder& builder) {
  const uint32_t truth = truth_of(form.take_type());
  const Test test(form, builder);
  const Value out = builder.output(form[0]);
  if (test.has_two_halves()) {
    return builder.compute(
        vectorised<selected_pair>, out,
        {builder.constant(truth & 0xffff), test.result(false), test.result(true)});
  }
  builder.select(out, test.result(false), builder.constant(truth), builder.constant(0));
}

Type take_selected_type(Form& form) {
  const Type type = form.take_type();
  require(is_integer(type) || type == Type::f32 || type == Type::f64);
  return type;
}

void lower_select(Form& form, Builder& builder) {
  const Type type = take_selected_type(form);
  const Operands operands(form, builder, 4);
  builder.select(operands.out(), operands.in(3, Type::pred), operands.in(1, type),
                 operands.in(2, type));
}

void lower_select_by_sign(Form& form, Builder& builder) {
  const Type type = take_selected_type(form);
  const Type tested = form.take_type();
  const Operands operands(form, builder, 4);
  const Value c = operands.in(3, tested);
  const Value first = builder.temporary(Width::predicate);
  if (tested == Type::f32) {
    const Comparison at_most{Relation::at_most};
    builder.compute(form.take("ftz") ? float_comparison<float, true>(at_most)
                                     : float_comparison<float, false>(at_most),
                    first, {builder.constant(0), c});
  } else {
    require(tested == Type::s32);
    builder.less(first, c, builder.constant(0), tested, true);
  }
  builder.select(operands.out(), first, operands.in(1, type), operands.in(2, type));
}

enum Classes : uint8_t { zero = 1, subnormal = 2, normal = 4, infinite = 8, not_a_number = 16 };

template <class T>
bool is_among(T a, uint32_t classes) {
  using Limits = std::numeric_limits<T>;
  const T size = std::abs(a);
  const uint32_t small = size == 0 ? zero : subnormal;
  const uint32_t large = size == Limits::infinity() ? infinite : not_a_number;
  const uint32_t finite = size < Limits::min() ? small : uint32_t{normal};
  return ((size <= Limits::max() ? finite : large) & classes) != 0;
}

void lower_test_class(Form& form, Builder& builder) {
  // PTX counts zero as normal.
  constexpr std::array<uint32_t, 6> classes{zero | subnormal | normal,
                                            infinite,
                                            zero | subnormal | normal | infinite,
                                            not_a_number,
                                            zero | normal,
                                            subnormal};
  const size_t index = required(
      form.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"}));
  const Type type = form.take_type();
  require(type == Type::f32 || type == Type::f64);
  const Operands operands(form, builder, 2);
  operands.give(is_wide(type) ? lane_by_lane<is_among<double>> : vectorised<is_among<float>>,
                {operands.in(1, type), builder.constant(classes[index])});
}

template <class Operator>
void lower_bitwise(Form& form, Builder& builder) {
  const Type type = form.take("pred") ? Type::pred : take_integer(form);
  const Operands operands(form, builder, 3);
  operands.give(
      type == Type::pred ? OnPredicates<Operator>::operation : by_width<Bitwise<Operator>>(type),
      {operands.in(1, type), operands.in(2, type)});
}

void lower_not(Form& form, Builder& builder) {
  const Operands operands(form, builder, 2);
  if (form.take("pred")) return negate_into(operands.out(), builder, operands.in(1, Type::pred));
  // Compilers write `n - 1 - i` with `not`, so it is kept in closed form, as -1 - a.
  const Type type = take_integer(form);
  const Value negative = builder.temporary(width_for(type));
  builder.multiply(negative, operands.in(1, type), builder.constant(UINT64_MAX));
  builder.add(operands.out(), negative, builder.constant(UINT64_MAX));
}

void lower_logical_not(Form& form, Builder& builder) {
  const Type type = take_integer(form);
  apply(form, builder,
        is_wide(type) ? lane_by_lane<is_zero<uint64_t>> : lane_by_lane<is_zero<uint32_t>>, type);
}

void lower_table(Form& form, Builder& builder) {
  const Elementwise* combination = take_combination(form);
  const Type type = take_word(form);
  const Operands operands(form, builder, combination == nullptr ? 5 : 6);
  const Value result = combination == nullptr ? operands.out() : builder.temporary(Width::narrow);
  builder.compute(
      vectorised<looked_up>, result,
      {operands.in(1, type), operands.in(2, type), operands.in(3, type), operands.in(4, type)});
  if (combination == nullptr) return;
  require(has_two_outputs(form));
  const Value any = builder.computed(equality(type, true), {result, builder.constant(0)});
  builder.compute(*combination, builder.output(form[0].parts.at(1)),
                  {any, operands.in(5, Type::pred)});
  builder.move(builder.output(form[0].parts.at(0)), result);
}

constexpr auto logic_table = std::to_array<NamedLowering>({
    {"and", lower_bitwise<std::bit_and<>>},
    {"or", lower_bitwise<std::bit_or<>>},
    {"xor", lower_bitwise<std::bit_xor<>>},
    {"not", lower_not},
    {"cnot", lower_logical_not},
    {"lop3", lower_table},
    {"setp", lower_set_predicate},
    {"set", lower_set},
    {"selp", lower_select},
    {"slct", lower_select_by_sign},
    {"testp", lower_test_class},
});

}  // namespace

std::span<const NamedLowering> logic_lowerings() { return logic_table; }

}  // namespace kp::engine::arithmetic

const kp::engine::Elementwise* kp::engine::composition(const Elementwise& first,
                                                       const Elementwise& second) {
  using namespace arithmetic;
  if (&first != &by_width<Bitwise<std::bit_and<>>>(Type::b32)) return nullptr;
  if (&second == &equality(Type::b32, false)) return &vectorised<masked_equal<false>>;
  return &second == &equality(Type::b32, true) ? &vectorised<masked_equal<true>> : nullptr;
}
