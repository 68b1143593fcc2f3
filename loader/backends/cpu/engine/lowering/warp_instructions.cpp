// What the lanes of a warp do together: shuffles, votes, matches and reductions.
#include <algorithm>

#include "backends/cpu/engine/core/lane_mask.hpp"
#include "backends/cpu/engine/lowering/routine_builder.hpp"

namespace kp::engine {
namespace {

using steps::Meeting;
using Given = Meeting::Given;

enum class Shuffle : uint8_t { up, down, butterfly, index };

/// Sets each lane's source, and returns the predicates. `b` and `c` give a lane's operands.
template <Shuffle Mode, class B, class C>
uint32_t find_sources(B b_of, C c_of, uint32_t* sources) {
  uint32_t valid = 0;
  KP_INDEPENDENT_LANES
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    const uint32_t b = b_of(lane) % warp_size;
    const uint32_t segment = (c_of(lane) >> 8U) % warp_size;
    const uint32_t bound = (lane & segment) | (c_of(lane) % warp_size & ~segment);
    uint32_t source = (lane & segment) | (b & ~segment);
    if constexpr (Mode == Shuffle::up) source = lane - b;
    if constexpr (Mode == Shuffle::down) source = lane + b;
    if constexpr (Mode == Shuffle::butterfly) source = lane ^ b;
    const bool is_valid = Mode == Shuffle::up
                              ? static_cast<int32_t>(source) >= static_cast<int32_t>(bound)
                              : static_cast<int32_t>(source) <= static_cast<int32_t>(bound);
    const uint32_t taken = 0U - static_cast<uint32_t>(is_valid);
    sources[lane] = (source & taken) | (lane & ~taken);
    valid |= lanes::bits[lane] & taken;
  }
  return valid;
}

template <Shuffle Mode>
uint32_t common_sources(uint32_t b, uint32_t c, uint32_t* sources) {
  return with_simd([=] {
    return find_sources<Mode>([=](size_t /*lane*/) { return b; },
                              [=](size_t /*lane*/) { return c; }, sources);
  });
}

/// A lane that is not present gives 0.
template <Shuffle Mode>
uint32_t shuffle(const Given& given, uint32_t* out) {
  return with_simd([&given, out] {
    std::array<uint32_t, warp_size> sources;
    const uint32_t valid =
        find_sources<Mode>([b = given.b](size_t lane) { return b[lane]; },
                           [c = given.c](size_t lane) { return c[lane]; }, sources.data());
    const uint32_t* in = given.a;
    const uint32_t present = given.present;
#pragma GCC unroll 32
    for (uint32_t lane = 0; lane < warp_size; ++lane) out[lane] = in[sources[lane]];
    if (present == all_bits) return valid;
    KP_INDEPENDENT_LANES
    for (uint32_t lane = 0; lane < warp_size; ++lane)
      out[lane] &= 0U - ((present >> sources[lane]) & 1U);
    return valid;
  });
}

template <Shuffle Mode>
uint32_t strict_shuffle(const Given& given, uint32_t* out) {
  std::array<uint32_t, warp_size> sources;
  find_sources<Mode>([b = given.b](size_t lane) { return b[lane]; },
                     [c = given.c](size_t lane) { return c[lane]; }, sources.data());
  each_bit(given.present, [&](uint32_t lane) {
    const bool takes_part = (((given.present & given.members[lane]) >> sources[lane]) & 1U) != 0;
    out[lane] = takes_part ? given.a[sources[lane]] : all_bits;
  });
  return 0;
}

template <Shuffle Mode>
constexpr Meeting strict_shuffling{strict_shuffle<Mode>};
template <Shuffle Mode>
constexpr Meeting shuffling{shuffle<Mode>, common_sources<Mode>, false, &strict_shuffling<Mode>};

uint32_t ballot(const Given& given, uint32_t* out) {
  uint32_t ayes = 0;
  each_bit(given.present, [&](uint32_t lane) { ayes |= given.a[lane] << lane; });
  each_bit(given.present, [&](uint32_t lane) { out[lane] = ayes & given.members[lane]; });
  return 0;
}

/// `a` and `b` are the halves of the value.
template <bool All>
uint32_t match(const Given& given, uint32_t* out) {
  uint32_t results = 0;
  each_bit(given.present, [&](uint32_t lane) {
    const uint32_t members = given.members[lane] & given.present;
    uint32_t same = 0;
    for (uint32_t other = 0; other < warp_size; ++other) {
      const uint32_t difference =
          (given.a[other] ^ given.a[lane]) | (given.b[other] ^ given.b[lane]);
      same |= members & lanes::bits[other] & (0U - static_cast<uint32_t>(difference == 0));
    }
    out[lane] = All && same != members ? 0 : same;
    if (same == members) results |= 1U << lane;
  });
  return results;
}

template <class Number, class Combine>
uint32_t reduce(const Given& given, uint32_t* out) {
  uint32_t known = 0;
  Number total{};
  each_bit(given.present, [&](uint32_t lane) {
    const uint32_t members = (given.members[lane] & given.present) | 1U << lane;
    if (std::exchange(known, members) != members) {
      total = static_cast<Number>(given.a[lane]);
      each_bit(members & ~(1U << lane), [&](uint32_t other) {
        total = Combine()(total, static_cast<Number>(given.a[other]));
      });
    }
    out[lane] = static_cast<uint32_t>(total);
  });
  return 0;
}

/// `d` or `d|p`.
std::pair<Value, Value> output_pair(RoutineBuilder& builder, const ptx::Operand& operand) {
  if (operand.kind != ptx::Operand::Kind::pair) return {builder.output(operand), StepWriter::sink};
  return {builder.output(operand.parts.at(0)), builder.output(operand.parts.at(1))};
}

void write_active_lanes(RoutineBuilder& builder, Value out) {
  builder.each_warp([](Warp& warp) { warp.out[0].fill(warp.active); }, {out}, {});
}

/// Without `.sync`, they are whichever lanes have come.
Value take_members(Form& form, RoutineBuilder& builder, size_t operand) {
  if (form.take("sync")) return builder.input(form[operand], ptx::Type::b32);
  const Value active = builder.temporary(Width::narrow);
  write_active_lanes(builder, active);
  return active;
}

template <size_t Count>
const Meeting& take_meeting(Form& form, const std::array<Meeting, Count>& meetings,
                            std::initializer_list<std::string_view> names) {
  const auto index = form.take_one_of(names);
  if (!index) throw Unsupported();
  return meetings.at(*index);
}

void lower_shfl(Form& form, RoutineBuilder& builder) {
  static constexpr std::array modes{shuffling<Shuffle::up>, shuffling<Shuffle::down>,
                                    shuffling<Shuffle::butterfly>, shuffling<Shuffle::index>};
  const ptx::Type type = form.take_type();
  if (size_of(type) != 4) throw Unsupported();
  const auto [out, predicate] = output_pair(builder, form[0]);
  builder.meet(take_meeting(form, modes, {"up", "down", "bfly", "idx"}), out, predicate,
               {builder.input(form[1], type), builder.input(form[2], type),
                builder.input(form[3], type), take_members(form, builder, 4)});
}

bool either_is_zero(uint32_t a, uint32_t b) { return std::min(a, b) == 0; }

/// Each kind of vote follows from the ballots for and against.
void lower_vote(Form& form, RoutineBuilder& builder) {
  static constexpr Meeting meeting{.answer = ballot, .is_ballot = true};
  const Value zero = builder.constant(0);
  const Value members = take_members(form, builder, 2);
  const auto poll = [&](bool against, Value out) {
    ptx::Operand vote = form[1];
    vote.negated = vote.negated != against;
    builder.meet(meeting, out, StepWriter::sink,
                 {builder.input(vote, ptx::Type::pred), zero, zero, members});
    return out;
  };
  const auto polled = [&](bool against) { return poll(against, builder.temporary(Width::narrow)); };
  const Value out = builder.output(form[0]);
  form.take_type();
  if (form.take("ballot")) {
    poll(false, out);
  } else if (form.take("uni")) {
    builder.compute(vectorised<either_is_zero>, out, {polled(false), polled(true)});
  } else {
    const bool of_all = form.take("all");
    if (!of_all && !form.take("any")) throw Unsupported();
    builder.less(out, zero, polled(of_all), ptx::Type::u32, of_all);
  }
}

void lower_match(Form& form, RoutineBuilder& builder) {
  static constexpr std::array<Meeting, 2> modes{{{match<false>}, {match<true>}}};
  const ptx::Type type = form.take_type();
  const auto [out, predicate] = output_pair(builder, form[0]);
  const Value value = builder.input(form[1], type);
  const Value zero = builder.constant(0);
  builder.meet(take_meeting(form, modes, {"any", "all"}), out, predicate,
               {value, size_of(type) == 8 ? builder.high_half(value) : zero, zero,
                take_members(form, builder, 2)});
}

void lower_redux(Form& form, RoutineBuilder& builder) {
  using Least = std::remove_const_t<decltype(std::ranges::min)>;
  using Greatest = std::remove_const_t<decltype(std::ranges::max)>;
  static constexpr auto modes_of = []<class Number>(Number /*type*/) {
    return std::array<Meeting, 6>{{{reduce<uint32_t, std::plus<>>},
                                   {reduce<Number, Least>},
                                   {reduce<Number, Greatest>},
                                   {reduce<uint32_t, std::bit_and<>>},
                                   {reduce<uint32_t, std::bit_or<>>},
                                   {reduce<uint32_t, std::bit_xor<>>}}};
  };
  static constexpr std::array modes{modes_of(uint32_t{}), modes_of(int32_t{})};
  const ptx::Type type = form.take_type();
  if (is_float(type) || size_of(type) != 4) throw Unsupported();
  const Value zero = builder.constant(0);
  builder.meet(
      take_meeting(form, modes[is_signed(type) ? 1 : 0], {"add", "min", "max", "and", "or", "xor"}),
      builder.output(form[0]), StepWriter::sink,
      {builder.input(form[1], type), zero, zero, take_members(form, builder, 2)});
}

void lower_activemask(Form& form, RoutineBuilder& builder) {
  form.take_type();
  write_active_lanes(builder, builder.output(form[0]));
}

constexpr auto warp_lowerings = std::to_array<OwnLowering>({
    {"shfl", lower_shfl},
    {"vote", lower_vote},
    {"match", lower_match},
    {"redux", lower_redux},
    {"activemask", lower_activemask},
});

}  // namespace

std::span<const OwnLowering> warp_instructions() { return warp_lowerings; }

}  // namespace kp::engine
