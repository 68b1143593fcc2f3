// `%tid` and the other special registers.
#include <algorithm>

#include "backends/cpu/engine/lowering/routine_builder.hpp"

namespace kp::engine {
namespace {

using steps::Special;

constexpr std::array<std::string_view, 4> vector_registers{"%tid", "%ctaid", "%ntid", "%nctaid"};

struct PlainRegister {
  std::string_view name;
  Special special;
  Width width = Width::narrow;
  bool is_high_half = false;
};

/// Cooperative groups find the grid's barrier in %envreg1 and %envreg2.
constexpr auto plain_registers = std::to_array<PlainRegister>({
    {"%laneid", Special::lane},
    {"%warpid", Special::warp},
    {"%smid", Special::core},
    {"%nsmid", Special::cores},
    {"%gridid", Special::grid_id, Width::wide},
    {"%clock", Special::clock},
    {"%clock_hi", Special::clock, Width::wide, true},
    {"%clock64", Special::clock, Width::wide},
    {"%globaltimer", Special::clock, Width::wide},
    {"%globaltimer_lo", Special::clock},
    {"%globaltimer_hi", Special::clock, Width::wide, true},
    {"%envreg1", Special::grid_barrier, Width::wide, true},
    {"%envreg2", Special::grid_barrier},
    {"%dynamic_smem_size", Special::dynamic_shared_size},
    {"%total_smem_size", Special::total_shared_size},
});

/// `kinds` has a bit each for the lanes below, the lane itself, and those above.
uint32_t lanes_around(uint32_t lane, uint32_t kinds) {
  const uint32_t own = 1U << (lane % warp_size);
  return ((kinds & 1U) != 0 ? own - 1 : 0) | ((kinds & 2U) != 0 ? own : 0) |
         ((kinds & 4U) != 0 ? ~(own - 1) ^ own : 0);
}

std::optional<uint32_t> fixed_register(std::string_view name) {
  constexpr uint32_t warps_of_a_multiprocessor = 64;
  if (name == "WARP_SZ") return warp_size;
  if (name == "%nwarpid") return warps_of_a_multiprocessor;
  if (name == "%reserved_smem_offset_end" || name == "%reserved_smem_offset_cap")
    return reserved_shared;
  if (name.starts_with("%reserved_smem_offset_") || name.starts_with("%envreg") ||
      name.starts_with("%pm"))
    return 0;
  return std::nullopt;
}

}  // namespace

bool is_vector_register(std::string_view special_name) {
  return std::ranges::count(vector_registers, special_name) > 0;
}

std::optional<Value> special_register(StepWriter& builder, const ptx::Operand& operand) {
  const std::string_view name = operand.name;
  if (is_vector_register(name)) {
    if (operand.selector == "w") return builder.constant(0);
    const size_t axis = std::string_view("xyz").find(operand.selector);
    if (operand.selector.size() != 1 || axis == std::string_view::npos) throw Unsupported();
    const auto group = std::ranges::find(vector_registers, name) - vector_registers.begin();
    return builder.special(static_cast<Special>(static_cast<size_t>(group) * 3 + axis),
                           Width::narrow);
  }
  for (const PlainRegister& plain : plain_registers) {
    if (plain.name != name) continue;
    builder.whole.code->uses_grid_barrier |= plain.special == Special::grid_barrier;
    const Value value = builder.special(plain.special, plain.width);
    return plain.is_high_half ? builder.high_half(value) : value;
  }
  constexpr std::array<std::string_view, 7> masks{
      "", "%lanemask_lt", "%lanemask_eq", "%lanemask_le", "%lanemask_gt", "", "%lanemask_ge"};
  if (const auto* mask = std::ranges::find(masks, name); mask != masks.end()) {
    return builder.computed(vectorised<lanes_around>,
                            {builder.special(Special::lane, Width::narrow),
                             builder.constant(static_cast<uint64_t>(mask - masks.begin()))});
  }
  builder.whole.code->uses_reserved_shared |= name.starts_with("%reserved_smem");
  const auto fixed = fixed_register(name);
  return fixed ? std::optional(builder.constant(*fixed)) : std::nullopt;
}

}  // namespace kp::engine
