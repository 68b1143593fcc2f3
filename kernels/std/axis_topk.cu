// The k greatest along the middle axis of an (outer, length, inner) array.
//
// A run is the greatest k, in order, of `span` neighbours on that axis, or all of them if they are
// fewer. `make_runs` makes the first runs, and `merge_runs` halves their number, until one is left.
// Runs and their indices lie in (outer, runs, min(k, span), inner) arrays.
#include "order.cuh"

namespace {

constexpr unsigned tile_size = 2048;  // as in loader/standard/axis_topk.cpp

/// Which run of which line, from a number that counts through (outer, runs, inner).
struct Run {
  __device__ Run(size_t index, size_t runs, size_t inner)
      : outer(index / inner / runs), number(index / inner % runs), column(index % inner) {}

  size_t outer;
  size_t number;
  size_t column;
};

/// What a block sorts: the elements of one or more runs. Lower keys and offsets come first.
struct Tile {
  /// Leaves the earlier of two slots' elements in the first.
  __device__ void order(unsigned a, unsigned b) {
    const Bits key = keys[a];
    const uint16_t offset = offsets[a];
    if (key < keys[b] || (key == keys[b] && offset < offsets[b])) return;
    keys[a] = keys[b];
    offsets[a] = offsets[b];
    keys[b] = key;
    offsets[b] = offset;
  }

  Bits keys[tile_size];
  uint16_t offsets[tile_size];
};

/// The slots that still matter: groups of `kept`, with one group in every `spread`.
struct Groups {
  [[nodiscard]] __device__ unsigned slots() const { return tile_size / spread; }
  [[nodiscard]] __device__ unsigned slot(unsigned index) const {
    return (index & ~(kept - 1)) * spread + (index & (kept - 1));
  }

  unsigned kept;
  unsigned spread;
};

/// One step of a bitonic network. Each slot without the bit `half` meets the one `mask` away.
__device__ void order_pairs(Tile& tile, Groups groups, unsigned half, unsigned mask) {
  const unsigned pairs = groups.slots() / 2;
  for (unsigned pair = threadIdx.x; pair < pairs; pair += blockDim.x) {
    const unsigned slot = groups.slot(2 * pair - (pair & (half - 1)));
    tile.order(slot, slot ^ mask);
  }
  __syncthreads();
}

/// Sorts each `size` slots, which are a bitonic sequence.
__device__ void sort_bitonic(Tile& tile, Groups groups, unsigned size) {
  for (unsigned half = size / 2; half > 0; half /= 2) order_pairs(tile, groups, half, half);
}

/// Sorts the first `kept` of each `span` slots into their places. Both are powers of two.
__device__ void select_first(Tile& tile, unsigned span, unsigned kept) {
  Groups groups{kept, 1};
  for (unsigned size = 2; size <= kept; size *= 2) {
    order_pairs(tile, groups, size / 2, size - 1);
    sort_bitonic(tile, groups, size / 2);
  }
  // Two sorted groups meet back to front, which leaves the earlier half of them in the first.
  for (unsigned gap = kept; gap < span; gap *= 2) {
    groups.spread *= 2;
    const unsigned slots = groups.slots();
    for (unsigned index = threadIdx.x; index < slots; index += blockDim.x)
      tile.order(groups.slot(index), groups.slot(index) ^ (gap | (kept - 1)));
    __syncthreads();
    sort_bitonic(tile, groups, kept);
  }
}

}  // namespace

/// One block for each tile. `span` is a power of two that fits one.
__global__ void make_runs(const T* x, T* values, int64_t* indices, size_t outer, size_t length,
                          size_t inner, size_t k, size_t runs, unsigned span) {
  __shared__ Tile tile;
  const unsigned runs_in_tile = tile_size / span;
  const size_t first_run = size_t{blockIdx.x} * runs_in_tile;
  for (unsigned slot = threadIdx.x; slot < tile_size; slot += blockDim.x) {
    const Run run(first_run + slot / span, runs, inner);
    const unsigned offset = slot & (span - 1);
    const size_t index = run.number * span + offset;
    // A slot with no element comes last: its key is the highest, and so is its offset.
    tile.keys[slot] = run.outer < outer && index < length
                          ? key_of(x[(run.outer * length + index) * inner + run.column], true)
                          : ~Bits{0};
    tile.offsets[slot] = static_cast<uint16_t>(offset);
  }
  __syncthreads();

  const auto width = static_cast<unsigned>(min(k, size_t{span}));
  unsigned kept = 1;
  while (kept < width) kept *= 2;
  select_first(tile, span, kept);

  for (unsigned item = threadIdx.x; item < runs_in_tile * width; item += blockDim.x) {
    const Run run(first_run + item / width, runs, inner);
    const unsigned rank = item % width;
    const size_t index = run.number * span + tile.offsets[item / width * span + rank];
    if (run.outer >= outer || index >= length) continue;
    const size_t to = ((run.outer * runs + run.number) * width + rank) * inner + run.column;
    values[to] = x[(run.outer * length + index) * inner + run.column];
    indices[to] = static_cast<int64_t>(index);
  }
}

/// One thread for each element of `x`, which finds its rank in the pair of runs that it is in.
__global__ void merge_runs(const T* x, const int64_t* x_indices, T* values, int64_t* indices,
                           size_t outer, size_t length, size_t inner, size_t k, size_t runs,
                           size_t span) {
  const size_t width = min(k, span);
  const size_t from = thread_index();
  const size_t own_rank = from / inner % width;
  const Run run(from / inner / width * inner + from % inner, runs, inner);
  const auto count_of = [=](size_t number) {
    return number < runs ? min(width, length - number * span) : 0;
  };
  if (run.outer >= outer || own_rank >= count_of(run.number)) return;

  const size_t other = run.number ^ 1U;
  const size_t others = (run.outer * runs + other) * width * inner + run.column;
  const Bits key = key_of(x[from], true);
  size_t ahead = 0;
  for (size_t end = count_of(other); ahead < end;) {
    const size_t middle = (ahead + end) / 2;
    const Bits other_key = key_of(x[others + middle * inner], true);
    if (other_key < key || (other_key == key && other < run.number)) {
      ahead = middle + 1;
    } else {
      end = middle;
    }
  }

  const size_t rank = own_rank + ahead;
  if (rank >= k) return;
  const size_t merged = run.outer * ((runs + 1) / 2) + run.number / 2;
  const size_t to = (merged * min(k, 2 * span) + rank) * inner + run.column;
  values[to] = x[from];
  indices[to] = x_indices[from];
}
