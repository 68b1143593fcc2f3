// Atomic operations and fences.
#include <atomic>
#include <cmath>

#include "backends/cpu/engine/arithmetic/floats.hpp"
#include "backends/cpu/engine/core/copies.hpp"
#include "backends/cpu/engine/lowering/routine_builder.hpp"

namespace kp::engine {
namespace {

/// The new value, from the old one and the instruction's operands.
template <class Word>
using Change = Word (*)(Word old, Word b, Word c);

template <class Word, class Number, auto Function>
Word changed(Word old, Word b, Word /*c*/) {
  return std::bit_cast<Word>(
      static_cast<Number>(Function(std::bit_cast<Number>(old), std::bit_cast<Number>(b))));
}

constexpr auto added = [](auto a, auto b) { return a + b; };
constexpr auto least = [](auto a, auto b) { return std::min(a, b); };
constexpr auto greatest = [](auto a, auto b) { return std::max(a, b); };
constexpr auto both_bits = [](auto a, auto b) { return a & b; };
constexpr auto either_bits = [](auto a, auto b) { return a | b; };
constexpr auto differing_bits = [](auto a, auto b) { return a ^ b; };
constexpr auto second = [](auto /*a*/, auto b) { return b; };
constexpr auto counted_up = [](auto a, auto b) { return a >= b ? 0 : a + 1; };
constexpr auto counted_down = [](auto a, auto b) { return a == 0 || a > b ? b : a - 1; };
constexpr auto float_sum = [](float a, float b) { return canonical(a + b); };
constexpr auto flushed_sum = [](float a, float b) {
  return canonical(flushed(flushed(a) + flushed(b)));
};
constexpr auto double_sum = [](double a, double b) { return passing_nan(a + b, a, b); };
/// In global memory, even a signalling NaN is passed on as it is.
constexpr auto global_double_sum = [](double a, double b) {
  if (std::isunordered(a, b)) return std::isnan(b) ? b : a;
  return double_sum(a, b);
};
constexpr auto half_sum = [](auto a, auto b) {
  const auto part = [&](unsigned shift) {
    return uint32_t{float_to_half(half_to_float(static_cast<uint16_t>(a >> shift)) +
                                  half_to_float(static_cast<uint16_t>(b >> shift)))}
           << shift;
  };
  return sizeof a == 2 ? part(0) : part(0) | part(16);
};

template <class Word>
Word swapped_if_equal(Word old, Word b, Word c) {
  return old == b ? c : old;
}

/// Only its own core sees a block's shared memory, so that needs no lock. In global memory, lanes
/// in a row that have the same address make one change together.
template <class Word, Change<Word> InGlobal, Change<Word> InShared>
void change_lanes(const steps::Atomic::Given& given) {
  using Lane = lanes::Word<Word>;
  const auto after = [out = static_cast<Lane*>(given.out), b = static_cast<const Lane*>(given.b),
                      c = static_cast<const Lane*>(given.c)](uint32_t lane, Word value,
                                                             Change<Word> change) {
    out[lane] = value;
    return change(value, static_cast<Word>(b[lane]), static_cast<Word>(c[lane]));
  };
  const WarpAddresses addresses{given.addresses.origin, given.addresses.scale,
                                given.addresses.indices};
  const auto word = [=](uint32_t lane) -> Word& { return copies::at<Word>(addresses[lane]); };
  const auto change_shared = [&](size_t lane, uint64_t address) {
    Word& own = copies::at<Word>(address);
    own = after(static_cast<uint32_t>(lane), own, InShared);
  };
  if (given.is_shared && given.lanes == all_bits) {
    copies::each_lane_at([&](size_t lane) { return addresses[lane]; }, change_shared);
    return;
  }
  if (given.is_shared && static_cast<uint32_t>(std::popcount(given.lanes)) > warp_size / 2) {
    Word unused = 0;
    const auto elsewhere = reinterpret_cast<uint64_t>(&unused);
    copies::each_lane_at(
        [&, chosen = given.lanes](size_t lane) {
          const uint64_t taken = 0 - uint64_t{(chosen >> lane) & 1U};
          return (addresses[lane] & taken) | (elsewhere & ~taken);
        },
        change_shared);
    return;
  }
  if (given.is_shared) {
    each_bit(given.lanes, [&](uint32_t lane) { word(lane) = after(lane, word(lane), InShared); });
    return;
  }
  for (uint32_t left = given.lanes; left != 0;) {
    const uint32_t first = lowest_bit(left);
    uint32_t same = 0;
    for (; left != 0 && addresses[lowest_bit(left)] == addresses[first]; left &= left - 1)
      same |= left & -left;
    const std::atomic_ref<Word> atomic(word(first));
    Word old = atomic.load();
    Word value;
    do {
      value = old;
      each_bit(same, [&](uint32_t lane) { value = after(lane, value, InGlobal); });
    } while (!atomic.compare_exchange_weak(old, value));
  }
}

using Atomic = const steps::Atomic*;

template <class Word, Change<Word> InGlobal, Change<Word> InShared>
constexpr steps::Atomic atomic_change{change_lanes<Word, InGlobal, InShared>};
template <class Word, Change<Word> InGlobal, Change<Word> InShared = InGlobal>
constexpr Atomic change_atomically = &atomic_change<Word, InGlobal, InShared>;

template <class Number, auto Function, class Word = std::make_unsigned_t<Number>>
constexpr Atomic integer_atomic = change_atomically<Word, changed<Word, Number, Function>>;

template <auto Function>
Atomic by_size(ptx::Type type) {
  if (is_float(type) || size_of(type) < 4 || size_of(type) > 8) throw Unsupported();
  return size_of(type) == 8 ? integer_atomic<uint64_t, Function>
                            : integer_atomic<uint32_t, Function>;
}

template <auto Function>
Atomic by_size_and_sign(ptx::Type type) {
  if (type == ptx::Type::s32) return integer_atomic<int32_t, Function>;
  return type == ptx::Type::s64 ? integer_atomic<int64_t, Function> : by_size<Function>(type);
}

Atomic addition(ptx::Type type) {
  switch (type) {
    case ptx::Type::f16: return integer_atomic<uint16_t, half_sum>;
    case ptx::Type::f16x2: return integer_atomic<uint32_t, half_sum>;
    case ptx::Type::f32:
      return change_atomically<uint32_t, changed<uint32_t, float, flushed_sum>,
                               changed<uint32_t, float, float_sum>>;
    case ptx::Type::f64:
      return change_atomically<uint64_t, changed<uint64_t, double, global_double_sum>,
                               changed<uint64_t, double, double_sum>>;
    default: return by_size<added>(type);
  }
}

Atomic exchange_if_equal(ptx::Type type) {
  switch (size_of(type)) {
    case 2: return change_atomically<uint16_t, swapped_if_equal<uint16_t>>;
    case 4: return change_atomically<uint32_t, swapped_if_equal<uint32_t>>;
    case 8: return change_atomically<uint64_t, swapped_if_equal<uint64_t>>;
    default: throw Unsupported();
  }
}

Atomic take_atomic(Form& form, ptx::Type type) {
  if (form.take("add")) return addition(type);
  if (form.take("min")) return by_size_and_sign<least>(type);
  if (form.take("max")) return by_size_and_sign<greatest>(type);
  if (form.take("and")) return by_size<both_bits>(type);
  if (form.take("or")) return by_size<either_bits>(type);
  if (form.take("xor")) return by_size<differing_bits>(type);
  if (form.take("exch")) return by_size<second>(type);
  if (type != ptx::Type::u32) throw Unsupported();
  if (form.take("inc")) return integer_atomic<uint32_t, counted_up>;
  if (form.take("dec")) return integer_atomic<uint32_t, counted_down>;
  throw Unsupported();
}

void take_ordering(Form& form) {
  form.take_one_of({"relaxed", "acquire", "release", "acq_rel", "sc"});
  form.take_one_of({"gpu", "sys", "gl"});
}

void lower_atom(Form& form, RoutineBuilder& builder) {
  take_ordering(form);
  form.take("cta");
  form.take("noftz");
  form.take_cache_hints();
  const ptx::Space space = form.take_space();
  const ptx::Type type = form.take_type();
  const bool compares = form.take("cas");
  const Atomic atomic = compares ? exchange_if_equal(type) : take_atomic(form, type);
  const size_t first = form.name() == "atom" ? 1 : 0;
  const Location at = builder.locate(form[first], space);
  Draft::Operation operation =
      transfer(builder, at, {.size = static_cast<uint8_t>(size_of(type)), .is_volatile = true});
  operation.step.run = steps::atomic;
  operation.step.data = atomic;
  const Width width = width_holding(type);
  builder.emit(std::move(operation),
               {{first == 1 ? builder.output(form[0]) : StepWriter::sink, width}},
               {address_use(builder, at),
                {builder.input(form[first + 1], type), width},
                {compares ? builder.input(form[first + 2], type) : builder.constant(0), width}});
}

/// One core runs all of a block, so its threads see one another's writes with no fence.
void lower_fence(Form& form, RoutineBuilder& builder) {
  take_ordering(form);
  if (form.take("proxy")) form.take("alias");
  if (!form.take("cta")) builder.emit({.step = {steps::fence}}, {}, {});
}

constexpr auto atomic_lowerings = std::to_array<OwnLowering>({
    {"atom", lower_atom},
    {"red", lower_atom},
    {"fence", lower_fence},
    {"membar", lower_fence},
});

}  // namespace

std::span<const OwnLowering> atomic_instructions() { return atomic_lowerings; }

}  // namespace kp::engine
