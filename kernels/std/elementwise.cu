#include "common.cuh"

namespace {

struct alignas(16) Group {
  T items[group_size];
};

__device__ T multiply_add(T a, T x, T y) {
  return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(x) +
                        static_cast<Wrapping>(y));
}

template <class Word>
__device__ void copy_word(void* to, size_t index, const void* from, size_t from_index) {
  static_cast<Word*>(to)[index] = static_cast<const Word*>(from)[from_index];
}

}  // namespace

/// One thread for each group.
__global__ void axpy(T a, const T* x, T* y, size_t n) {
  const size_t first = thread_index() * group_size;
  const auto addresses = reinterpret_cast<uintptr_t>(x) | reinterpret_cast<uintptr_t>(y);
  if (first + group_size > n || addresses % alignof(Group) != 0) {
    for (size_t i = first; i < n && i < first + group_size; ++i) y[i] = multiply_add(a, x[i], y[i]);
    return;
  }
  const Group xs = *reinterpret_cast<const Group*>(x + first);
  Group ys = *reinterpret_cast<const Group*>(y + first);
  for (size_t i = 0; i < group_size; ++i) ys.items[i] = multiply_add(a, xs.items[i], ys.items[i]);
  *reinterpret_cast<Group*>(y + first) = ys;
}

/// One thread for each word of `out`, which has 1, 4 or 16 bytes. `wrong` gets one more than the
/// position of an index that is outside the rows.
__global__ void take(const void* x, size_t rows, const T* indices, void* out, size_t words,
                     size_t words_in_row, size_t word_size, unsigned long long* wrong) {
  const size_t word = thread_index();
  if (word >= words) return;
  const size_t position = word / words_in_row;
  const T index = indices[position];
  const size_t row = static_cast<size_t>(index) + (index < T{} ? rows : 0);
  if (row >= rows) {
    atomicMax(wrong, position + 1ULL);
    return;
  }
  const size_t from = row * words_in_row + word % words_in_row;
  if (word_size == 1) copy_word<uint8_t>(out, word, x, from);
  if (word_size == 4) copy_word<uint32_t>(out, word, x, from);
  if (word_size == 16) copy_word<uint4>(out, word, x, from);
}
