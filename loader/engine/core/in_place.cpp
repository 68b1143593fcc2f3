// The steps that compute from memory, without loading it into a register first.
#include "engine/core/addresses.hpp"
#include "engine/core/operands.hpp"

namespace kp::engine::steps {
namespace {

/// Where lane 0 would be, if the active lanes' numbers follow one another in memory; else null.
[[gnu::always_inline]] inline const void* as_array(Tile& tile, const Addresses& all, const Step& step) {
  if (!all.is_flat() || !all.is_linear || all.stride != step.access.size) return nullptr;
  const bool is_global = all.window.kind == Memory::Window::Kind::global;
  if (!is_global && tile.blocks > 1) return nullptr;
  const uint32_t lane = lowest_bit(tile.full_warps) * warp_size;
  const uint64_t first = all.start + static_cast<uint64_t>(all.scale * all.indices[lane]);
  return Memory::at(first - uint64_t{lane} * step.access.size);
}

[[gnu::always_inline]] inline bool is_by_groups(const Addresses& all, const Step& step) {
  return all.is_flat() && (all.stride == 0 || all.stride == step.access.size);
}

/// Null unless the loads are the factors of a fused multiply-add, and each group is in one piece.
[[gnu::always_inline]] inline Vector* sum_of_products(Tile& tile, const Step* step, const Addresses& first, const Addresses& second) {
  const Step& computing = step[2];
  const auto& operation = computing.details<Elementwise>();
  const bool in_order = computing.slots[1] == step[0].slots[0];
  if (!operation.products || !has_simd || !is_by_groups(first, step[0]) ||
      !is_by_groups(second, step[1]) || computing.slots[in_order ? 2 : 1] != step[1].slots[0] ||
      computing.slots[in_order ? 1 : 2] != step[0].slots[0])
    return nullptr;
  const Registers::Spread addend(tile, tile.slots[computing.slots[3]], operation.result);
  Vector* out = tile.pool.take(operation.result == Width::wide);
  ProductArrays arrays;
  arrays.out = out->words<uint32_t>();
  for (const Addresses* all : {&first, &second}) {
    ProductArrays::Factor& factor = arrays.factors[(all == &first) == in_order ? 0 : 1];
    factor.start = all->start;
    factor.shifts = tile.memory.offsets_of(all->window);
    factor.scale = all->scale;
    factor.indices = all->indices;
    factor.is_common = all->stride == 0;
  }
  arrays.addend = addend.data;
  arrays.addend_varies = addend.varies;
  arrays.warps = tile.full_warps;
  operation.products(arrays);
  return out;
}

template <size_t Loads>
Vector* from_arrays(Tile& tile, const Step* step, const std::array<const void*, Loads>& arrays) {
  const Step& computing = step[Loads];
  const auto& operation = computing.details<Elementwise>();
  Operands operands(tile, operation, tile.full_warps);
  for (size_t i = 0; i < operation.arity; ++i) {
    const uint32_t slot = computing.slots[1 + i];
    if (slot == step[0].slots[0]) {
      operands.set(i, arrays.front());
    } else if (slot == step[Loads - 1].slots[0]) {
      operands.set(i, arrays.back());
    } else {
      operands.set(i, tile.slots[slot]);
    }
  }
  return operands.apply();
}

template <size_t Loads>
[[gnu::noinline]] Vector* computed_in_place(Tile& tile, const Step* step) {
  const Addresses first(tile, step[0], step[0].slots[1], false);
  const void* array = as_array(tile, first, step[0]);
  if constexpr (Loads == 1) {
    return array ? from_arrays<1>(tile, step, {array}) : nullptr;
  } else {
    if (!is_by_groups(first, step[0])) return nullptr;
    const Addresses second(tile, step[1], step[1].slots[1], false);
    const void* other = array ? as_array(tile, second, step[1]) : nullptr;
    return other ? from_arrays<2>(tile, step, {array, other}) : sum_of_products(tile, step, first, second);
  }
}

template <size_t Loads>
const Step* load_and_compute_step(Tile& tile, const Step* step) {
  const bool may = tile.full_warps == tile.active.warps() && tile.slots[step->slots[1]].vector;
  Vector* result = may ? computed_in_place<Loads>(tile, step) : nullptr;
  if (!result) return load(step->access)(tile, step);
  tile.write(step[Loads].slots[0], Registers::plain(result), step[Loads].details<Elementwise>().result);
  return step + Loads + 1;
}

}  // namespace

Handler load_and_compute(size_t loads) {
  return loads == 1 ? load_and_compute_step<1> : load_and_compute_step<2>;
}

}  // namespace kp::engine::steps
