// The steps that compute from memory, without loading it into a register first.
#include "backends/cpu/engine/core/addresses.hpp"
#include "backends/cpu/engine/core/grid.hpp"
#include "backends/cpu/engine/core/operands.hpp"

namespace kp::engine::steps {
namespace {

[[gnu::always_inline]] inline bool is_by_groups(const Addresses& all, const Step& step) {
  return all.is_flat() && (all.stride == 0 || all.stride == step.access.size);
}

/// Null unless the loads are the factors of a fused multiply-add, and each group is in one piece.
[[gnu::always_inline]] inline Vector* sum_of_products(Tile& tile, const Step* step,
                                                      const Addresses& first,
                                                      const Addresses& second) {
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

bool has_same_bytes(const Step& load, const Step& store) {
  return load.slots[1] == store.slots[0] && load.number == store.number &&
         load.access.size == store.access.size && load.access.space == store.access.space;
}

/// Where the store would put lane 0, if the result can go straight there; else null.
template <size_t Loads>
[[gnu::always_inline]] inline std::byte* destination(
    Tile& tile, const Step* step, const Addresses& last,
    const std::array<const std::byte*, Loads>& arrays) {
  const Step& store = step[Loads + 1];
  std::byte* to = last.window.is_writable && has_same_bytes(step[Loads - 1], store)
                      ? const_cast<std::byte*>(arrays.back())
                      : Addresses(tile, store, store.slots[0], true)
                            .as_array<std::byte>(tile, store.access.size);
  for (size_t i = 0; i < Loads; ++i) {
    const bool is_same = to == arrays[i] && step[i].access.size == store.access.size;
    const auto distance = reinterpret_cast<intptr_t>(to) - reinterpret_cast<intptr_t>(arrays[i]);
    if (!is_same && std::abs(distance) < intptr_t{max_lanes} * 8) return nullptr;
  }
  return to;
}

template <size_t Loads>
const Step* finish(Tile& tile, const Step* step, Vector* result) {
  tile.write(step[Loads].slots[0], Registers::plain(result),
             step[Loads].details<Elementwise>().result);
  return step + Loads + 1;
}

/// The array of a computing step's input; null if that is a register.
template <size_t Loads>
const std::byte* array_in(uint32_t slot, const Step* step,
                          const std::array<const std::byte*, Loads>& arrays) {
  if (slot == step[0].slots[0]) return arrays.front();
  return slot == step[Loads - 1].slots[0] ? arrays.back() : nullptr;
}

/// Says whether it has left the work to the tile's LastSteps.
template <size_t Loads>
bool put_off(Tile& tile, const Step* step, const std::array<const std::byte*, Loads>& arrays,
             std::byte* to) {
  const auto& operation = step[Loads].details<Elementwise>();
  const auto is_global = [&](size_t at) { return step[at].access.space == ptx::Space::global; };
  if (step[Loads + 2].run != exit || tile.mask_id != 0 || tile.grid->code.polls || !has_simd ||
      !operation.many || !is_global(0) || !is_global(Loads - 1) || !is_global(Loads + 1))
    return false;
  std::array<LastSteps::Input, 4> inputs;
  for (size_t i = 0; i < operation.arity; ++i) {
    const uint32_t slot = step[Loads].slots[1 + i];
    inputs[i].array = array_in(slot, step, arrays);
    if (inputs[i].array) continue;
    if (tile.slots[slot].vector) return false;
    inputs[i].number = tile.slots[slot].base;
  }
  tile.last_steps.add(operation, inputs, to, tile.full_warps);
  return true;
}

template <size_t Loads, bool Stores>
[[gnu::always_inline]] inline const Step* from_arrays(
    Tile& tile, const Step* step, const Addresses& last,
    const std::array<const std::byte*, Loads>& arrays) {
  std::byte* to = Stores ? destination(tile, step, last, arrays) : nullptr;
  if (to && put_off(tile, step, arrays, to)) return step + Loads + 2;
  const Step& computing = step[Loads];
  const auto& operation = computing.details<Elementwise>();
  Operands<> operands(tile, operation, tile.full_warps);
  for (size_t i = 0; i < operation.arity; ++i) {
    const uint32_t slot = computing.slots[1 + i];
    if (const std::byte* array = array_in(slot, step, arrays)) {
      operands.set(i, array);
    } else {
      operands.set(i, tile.slots[slot]);
    }
  }
  if (!to) return finish<Loads>(tile, step, operands.apply());
  operands.apply(to);
  tile.read_ahead.forget();
  return step + Loads + 2;
}

/// The next step; or null if it has done nothing.
template <size_t Loads, bool Stores>
[[gnu::always_inline]] inline const Step* compute_in_place(Tile& tile, const Step* step) {
  const Addresses first(tile, step[0], step[0].slots[1], false);
  const auto* array = first.as_array<std::byte>(tile, step[0].access.size);
  if constexpr (Loads == 1) {
    return array ? from_arrays<1, Stores>(tile, step, first, {array}) : nullptr;
  } else {
    if (!is_by_groups(first, step[0])) return nullptr;
    const Addresses second(tile, step[1], step[1].slots[1], false);
    if (const auto* other = array ? second.as_array<std::byte>(tile, step[1].access.size) : nullptr)
      return from_arrays<2, Stores>(tile, step, second, {array, other});
    Vector* sums = sum_of_products(tile, step, first, second);
    return sums ? finish<2>(tile, step, sums) : nullptr;
  }
}

template <size_t Loads, bool Stores>
const Step* load_and_compute_step(Tile& tile, const Step* step) {
  const bool may = tile.full_warps == tile.active.warps() && tile.slots[step->slots[1]].vector;
  const Step* next = may ? compute_in_place<Loads, Stores>(tile, step) : nullptr;
  return next ? next : load(step->access)(tile, step);
}

}  // namespace

Handler load_and_compute(size_t loads, bool stores) {
  if (stores) return loads == 1 ? load_and_compute_step<1, true> : load_and_compute_step<2, true>;
  return loads == 1 ? load_and_compute_step<1, false> : load_and_compute_step<2, false>;
}

}  // namespace kp::engine::steps
