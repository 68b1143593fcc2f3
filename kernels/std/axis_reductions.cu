// One pass of a reduction of the middle axis of an (outer, length, inner) array.
//
// A line is the elements that give one result. A pass cuts each line into pieces, and reduces each
// piece to a number, so it writes an (outer, pieces, inner) array. In a block, threadIdx.y is the
// lane: the lanes of a line, which are a power of two, share its piece. x and z choose the line.
#include "common.cuh"

namespace {

constexpr unsigned most_threads = 256;  // as in loader/standard/axis_reductions.cpp
/// The loads that a thread starts before it uses the first of them.
constexpr unsigned batch = 8;

/// The piece that this thread works on.
struct Piece {
  __device__ Piece(size_t lines, size_t length, size_t inner, unsigned pieces, unsigned longest) {
    const unsigned blocks_across = gridDim.x / pieces;
    const size_t number = blockIdx.x / blocks_across;
    const size_t block = blockIdx.x % blocks_across;
    const size_t line = (block * blockDim.z + threadIdx.z) * blockDim.x + threadIdx.x;
    const size_t outer = line / inner;
    const size_t column = line - outer * inner;
    start = number * longest;
    count = line < lines ? static_cast<unsigned>(min(length - start, size_t{longest})) : 0;
    first = (outer * length + start) * inner + column;
    result = (outer * pieces + number) * inner + column;
  }

  [[nodiscard]] __device__ bool writes_result() const { return count > 0 && threadIdx.y == 0; }

  size_t start;    ///< along the axis
  unsigned count;  ///< 0 for a thread beyond the last line
  size_t first;    ///< the index of its first element
  size_t result;   ///< the index of what it reduces to
};

/// Calls `use(value, offset)` for this lane's elements in order, and then perhaps for some
/// `filler`.
template <class In, class Use>
__device__ void read_lane(const In* x, size_t inner, const Piece& piece, In filler, Use use) {
  const size_t step = blockDim.y * inner;
  size_t index = piece.first + threadIdx.y * inner;
  for (unsigned next = threadIdx.y; next < piece.count; next += batch * blockDim.y) {
    In loaded[batch];
    for (unsigned i = 0; i < batch; ++i, index += step)
      loaded[i] = next + i * blockDim.y < piece.count ? x[index] : filler;
    for (unsigned i = 0; i < batch; ++i) use(loaded[i], next + i * blockDim.y);
  }
}

/// Gives lane 0 the combination of all the lanes' values.
template <class Value, class Combine>
__device__ Value combine_lanes(Value own, Combine combine) {
  __shared__ Value values[most_threads];
  const unsigned slot = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) values[slot] = own;
    __syncthreads();
    if (threadIdx.y < half) own = combine(own, values[slot + half * blockDim.x]);
  }
  return own;
}

template <class In>
__device__ void add_piece(const In* x, Total* sums, size_t inner, const Piece& piece) {
  using Sum = std::conditional_t<is_real, T, uint64_t>;
  Sum sum{};
  read_lane(x, inner, piece, In{}, [&](In value, unsigned) { sum += static_cast<Sum>(value); });
  sum = combine_lanes(sum, [](Sum a, Sum b) { return a + b; });
  if (piece.writes_result()) sums[piece.result] = static_cast<Total>(sum);
}

struct Candidate {
  T value;
  unsigned offset;  ///< in the piece
};

/// A NaN beats every number, and nothing beats its equal.
template <bool Greatest>
__device__ bool beats(T a, T b) {
  return !(Greatest ? a <= b : a >= b) && !is_nan(b);
}

template <bool Greatest>
__device__ Candidate best_of_piece(const T* x, size_t inner, const Piece& piece) {
  Candidate best{piece.count > 0 ? x[piece.first] : T{}, 0};
  read_lane(x, inner, piece, best.value, [&](T value, unsigned offset) {
    if (beats<Greatest>(value, best.value)) best = {value, offset};
  });
  return combine_lanes(best, [](Candidate a, Candidate b) {
    if (b.offset < a.offset) return beats<Greatest>(a.value, b.value) ? a : b;
    return beats<Greatest>(b.value, a.value) ? b : a;
  });
}

}  // namespace

__global__ void add_elements(const T* x, Total* sums, size_t lines, size_t length, size_t inner,
                             unsigned pieces, unsigned longest) {
  add_piece(x, sums, inner, Piece(lines, length, inner, pieces, longest));
}

/// For the passes after the first.
__global__ void add_sums(const Total* x, Total* sums, size_t lines, size_t length, size_t inner,
                         unsigned pieces, unsigned longest) {
  add_piece(x, sums, inner, Piece(lines, length, inner, pieces, longest));
}

/// `values` or `indices` may be null. `x_indices` is what the pass before wrote to `indices`.
__global__ void find_extremes(const T* x, const int64_t* x_indices, T* values, int64_t* indices,
                              bool greatest, size_t lines, size_t length, size_t inner,
                              unsigned pieces, unsigned longest) {
  const Piece piece(lines, length, inner, pieces, longest);
  const Candidate best =
      greatest ? best_of_piece<true>(x, inner, piece) : best_of_piece<false>(x, inner, piece);
  if (!piece.writes_result()) return;
  if (values) values[piece.result] = best.value;
  if (!indices) return;
  indices[piece.result] = x_indices ? x_indices[piece.first + best.offset * inner]
                                    : static_cast<int64_t>(piece.start + best.offset);
}
