// cp.async, mbarrier, and advice for caches. A copy is complete as soon as it has been issued.
#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/engine/units/instructions.hpp"

namespace kp::engine::units {
namespace {

using ptx::Space;
using ptx::Type;

/// The 64 bits of an mbarrier. The state that an arrival returns is a copy from just before it.
struct Mbarrier {
  static constexpr uint32_t max_count = (1U << 20) - 1;

  uint32_t expected;
  uint32_t pending : 31;
  uint32_t phase : 1;
};

Mbarrier& mbarrier_at(const Warp& warp, uint32_t lane, Space space) {
  return *reinterpret_cast<Mbarrier*>(warp.locate(lane, space, warp.in[0][lane], 8, 8, true));
}

/// The space and the type of an mbarrier, which must be in the block's own shared memory.
Space take_mbarrier_place(Form& form) {
  const Space space = form.take_space();
  if (!form.take("b64") || (space != Space::shared && space != Space::generic)) throw Unsupported();
  return space;
}

void take_ordering(Form& form) {
  form.take_one_of({"release", "acquire", "relaxed"});
  form.take("cta");
}

/// Its inputs are the address and the count.
WarpFunction arrival(Space space, bool drops) {
  return [=](Warp& warp) {
    warp.each_lane([&](uint32_t lane) {
      Mbarrier& barrier = mbarrier_at(warp, lane, space);
      const auto count = static_cast<uint32_t>(warp.in[1][lane]);
      if (const uint32_t pending = barrier.pending; count > pending) {
        warp.fault(lane, Fault::Kind::trap,
                   fmt::format("it arrives with a count of {} at an mbarrier that awaits {}", count,
                               pending));
      }
      if (!warp.out.empty()) warp.out[0][lane] = std::bit_cast<uint64_t>(barrier);
      if (drops) barrier.expected -= count;
      barrier.pending = (barrier.pending - count) & Mbarrier::max_count;
      if (barrier.pending != 0) return;
      barrier.pending = barrier.expected & Mbarrier::max_count;
      barrier.phase = barrier.phase == 0 ? 1 : 0;
      warp.note_completed_phase(lane);
    });
  };
}

void lower_arrive(Form& form, Builder& builder, bool drops) {
  form.take("noComplete");
  take_ordering(form);
  const Space space = take_mbarrier_place(form);
  const Value count =
      form.operand_count() > 2 ? builder.input(form[2], Type::u32) : builder.constant(1);
  builder.each_warp(arrival(space, drops), {builder.output(form[0])},
                    {builder.address(form[1], space), count});
}

void lower_test_wait(Form& form, Builder& builder) {
  const bool by_parity = form.take("parity");
  take_ordering(form);
  const Space space = take_mbarrier_place(form);
  const auto test = [=](Warp& warp) {
    warp.each_lane([&](uint32_t lane) {
      const uint64_t given = warp.in[1][lane];
      const uint64_t awaited = by_parity ? given & 1 : std::bit_cast<Mbarrier>(given).phase;
      warp.out[0][lane] = mbarrier_at(warp, lane, space).phase != awaited ? 1 : 0;
    });
  };
  builder.each_warp(
      test, {builder.output(form[0])},
      {builder.address(form[1], space), builder.input(form[2], by_parity ? Type::u32 : Type::b64)},
      Builder::Timing::polling);
}

void lower_init(Form& form, Builder& builder) {
  const Space space = take_mbarrier_place(form);
  const auto init = [=](Warp& warp) {
    warp.each_lane([&](uint32_t lane) {
      const auto count = static_cast<uint32_t>(warp.in[1][lane]);
      if (count > Mbarrier::max_count) {
        warp.fault(lane, Fault::Kind::trap,
                   fmt::format("it gives an mbarrier a count of {}, and the most is {}", count,
                               Mbarrier::max_count));
      }
      mbarrier_at(warp, lane, space) = {count, count & Mbarrier::max_count, 0};
    });
  };
  builder.each_warp(init, {}, {builder.address(form[0], space), builder.input(form[1], Type::u32)});
}

/// For an operation that changes nothing here.
void check_mbarrier(Builder& builder, const ptx::Operand& operand, Space space) {
  const auto check = [=](Warp& warp) {
    warp.each_lane([&](uint32_t lane) { mbarrier_at(warp, lane, space); });
  };
  builder.each_warp(check, {}, {builder.address(operand, space)});
}

uint32_t pending_count(uint64_t state) { return std::bit_cast<Mbarrier>(state).pending; }

void lower_arrival_of_copies(Form& form, Builder& builder) {
  const bool is_expected = form.take("noinc");
  const Space space = take_mbarrier_place(form);
  // Without .noinc, the arrival only takes back what the instruction has added to the count.
  if (!is_expected) return check_mbarrier(builder, form[0], space);
  builder.each_warp(arrival(space, false), {},
                    {builder.address(form[0], space), builder.constant(1)});
}

/// Its inputs are the two addresses, and how many bytes to read or else whether to read none.
template <uint32_t Size>
WarpFunction copy_to_shared(bool by_predicate) {
  return [=](Warp& warp) {
    warp.each_lane([&](uint32_t lane) {
      const uint64_t given = warp.in[2][lane];
      const auto count = static_cast<uint32_t>(by_predicate ? (1 - given) * Size : given);
      if (count > Size) {
        warp.fault(lane, Fault::Kind::trap,
                   fmt::format("it asks cp.async for {} bytes of {}", count, Size));
      }
      std::byte* to = warp.locate(lane, Space::shared, warp.in[0][lane], Size, Size, true);
      if (count < Size) std::memset(to, 0, Size);
      if (count == 0) return;
      const std::byte* from =
          warp.locate(lane, Space::global, warp.in[1][lane], count, Size, false);
      count == Size ? std::memmove(to, from, Size) : std::memmove(to, from, count);
    });
  };
}

void lower_copy(Form& form, Builder& builder) {
  if (!form.take("global") || form.take_space() != Space::shared) throw Unsupported();
  const size_t operands = form.operand_count() - (form.take("L2::cache_hint") ? 1 : 0);
  form.take_cache_hints();
  const uint64_t size = form[2].bits;
  if (size != 4 && size != 8 && size != 16) throw Unsupported();

  Value count = builder.constant(size);
  if (operands > 3) count = builder.input(form[3], form[3].negated ? Type::pred : Type::u32);
  const bool by_predicate = operands > 3 && builder.width_of(count) == Width::predicate;
  const auto copy =
      size == 4 ? copy_to_shared<4> : (size == 8 ? copy_to_shared<8> : copy_to_shared<16>);
  builder.each_warp(
      copy(by_predicate), {},
      {builder.address(form[0], Space::shared), builder.address(form[1], Space::global), count});
}

}  // namespace

void lower_cp(Form& form, Builder& builder) {
  if (!form.take("async")) throw Unsupported();
  if (form.take_one_of({"commit_group", "wait_group", "wait_all"})) return;
  if (form.take("mbarrier") && form.take("arrive")) return lower_arrival_of_copies(form, builder);
  if (!form.take_one_of({"ca", "cg"})) throw Unsupported();
  lower_copy(form, builder);
}

void lower_mbarrier(Form& form, Builder& builder) {
  if (form.take("init")) return lower_init(form, builder);
  if (form.take("inval")) return check_mbarrier(builder, form[0], take_mbarrier_place(form));
  if (form.take("arrive")) return lower_arrive(form, builder, false);
  if (form.take("arrive_drop")) return lower_arrive(form, builder, true);
  if (form.take_one_of({"test_wait", "try_wait"})) return lower_test_wait(form, builder);
  if (!form.take("pending_count") || !form.take("b64")) throw Unsupported();
  builder.compute(lane_by_lane<pending_count>, builder.output(form[0]),
                  {builder.input(form[1], Type::b64)});
}

void lower_createpolicy(Form& form, Builder& builder) {
  while (form.take_one_of({"fractional", "range", "cvt", "global", "L2", "b64", "L2::evict_last",
                           "L2::evict_normal", "L2::evict_first", "L2::evict_unchanged"})) {
  }
  builder.move(builder.output(form[0]), builder.constant(0));
}

void lower_cache_advice(Form& form, Builder& /*builder*/) {
  form.take("global");
  form.take_one_of({"L2", "L2::evict_normal"});
}

}  // namespace kp::engine::units
