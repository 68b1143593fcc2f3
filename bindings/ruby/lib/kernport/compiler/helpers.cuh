// Ruby's arithmetic, for kernels that are written in Ruby. A kernel's source gets the paragraphs
// whose names it uses.

using word = unsigned long long;

// Signed overflow would be undefined.
__device__ inline long long add(long long a, long long b) { return (kp::word)a + (kp::word)b; }

__device__ inline long long subtract(long long a, long long b) { return (kp::word)a - (kp::word)b; }

__device__ inline long long multiply(long long a, long long b) { return (kp::word)a * (kp::word)b; }

__device__ inline kp::word divide(kp::word a, kp::word b) { return b == 0 ? 0 : a / b; }
__device__ inline long long divide(long long a, long long b) {
  if (b == 0 || b == -1) return (kp::word)a * (kp::word)b;
  const long long quotient = a / b;
  return quotient - (quotient * b != a && (a < 0) != (b < 0));
}

__device__ inline kp::word truncated_modulo(kp::word a, kp::word b) { return b == 0 ? 0 : a % b; }
__device__ inline long long truncated_modulo(long long a, long long b) {
  return b == 0 || b == -1 ? 0 : a % b;
}
__device__ inline float truncated_modulo(float a, float b) { return ::fmodf(a, b); }
__device__ inline double truncated_modulo(double a, double b) { return ::fmod(a, b); }

__device__ inline kp::word modulo(kp::word a, kp::word b) { return kp::truncated_modulo(a, b); }
template <class T>
__device__ T modulo(T a, T b) {
  const T rest = kp::truncated_modulo(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
__device__ T power(T base, T exponent) {
  if (!(exponent > 0) && exponent != 0) return base * base == 1 ? (exponent & 1 ? base : 1) : 0;
  kp::word result = 1;
  for (kp::word square = base; exponent != 0; exponent >>= 1, square *= square)
    if (exponent & 1) result *= square;
  return result;
}

template <class T>
__device__ T shift(T a, long long left) {
  if (left >= 0) return left < 64 ? (T)((kp::word)a << left) : 0;
  return left > -64 ? a >> -left : a >> 63 >> 1;
}

__device__ inline kp::word magnitude(long long a) { return a < 0 ? -(kp::word)a : a; }
__device__ inline kp::word magnitude(kp::word a) { return a; }

__device__ inline kp::word gcd(kp::word a, kp::word b) {
  while (b != 0) {
    const kp::word rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

__device__ inline long long bit_length(long long a) { return 64 - __clzll(a < 0 ? ~a : a); }
__device__ inline long long bit_length(kp::word a) { return 64 - __clzll(a); }

__device__ inline int compare(long long a, kp::word b) {
  return a < 0 || (kp::word)a < b ? -1 : (kp::word)a > b;
}
__device__ inline int compare(kp::word a, long long b) { return -kp::compare(b, a); }

template <class T>
__device__ T least(T a, T b) {
  return b < a || b != b ? b : a;
}

template <class T>
__device__ T greatest(T a, T b) {
  return b > a || b != b ? b : a;
}

// A GPU's own conversion makes a NaN the least integer.
template <class T>
__device__ long long to_integer(T a) {
  return a != a ? 0 : __double2ll_rz(a);
}

// As Float#round with digits, which makes up for a product that has fallen short of a half.
__device__ inline double round_to(double a, double scale) {
  const double size = ::fabs(a), whole = ::round(size * scale);
  return whole < 0x1p52 ? ::copysign((whole + ((whole + 0.5) / scale <= size)) / scale, a) : a;
}

// How many numbers Float#step gives. It forgives a rounding error in the last.
template <class T>
__device__ long long steps(T first, T last, T step) {
  const T epsilon = sizeof(T) == 4 ? 0x1p-23 : 0x1p-52;
  const T exact = (last - first) / step;
  const T error = (::fabs(first) + ::fabs(last) + ::fabs(last - first)) / ::fabs(step) * epsilon;
  return step == 0 || !(exact >= 0) ? 0 : kp::to_integer(exact + ::fmin(error, (T)0.5)) + 1;
}

// A negative index counts from the end.
__device__ inline long long index(long long i, long long size) { return i < 0 ? i + size : i; }

// On the CPU, an index outside its row is moved outside the whole array, where it is caught.
__device__ inline long long within(long long i, long long size, long long whole) {
#ifdef KERNPORT_CPU
  if ((kp::word)i >= (kp::word)size) return i < 0 ? i - whole : i + whole;
#endif
  return i;
}

template <class To, class From>
__device__ To same_bytes(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "the two structs differ in size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T, class Bits, class Choose>
__device__ T atomic_choice(T* address, T value, Bits, Choose choose) {
  for (Bits seen = atomicOr((Bits*)address, (Bits)0);;) {
    const T old = kp::same_bytes<T>(seen);
    const Bits found = atomicCAS((Bits*)address, seen, kp::same_bytes<Bits>(choose(old, value)));
    if (found == seen) return old;
    seen = found;
  }
}

template <class T>
struct complex {
  T real, imag;
  __device__ complex operator+(complex b) const { return {real + b.real, imag + b.imag}; }
  __device__ complex operator-(complex b) const { return {real - b.real, imag - b.imag}; }
  __device__ complex operator-() const { return {-real, -imag}; }
  __device__ complex operator*(complex b) const {
    return {real * b.real - imag * b.imag, real * b.imag + imag * b.real};
  }
  __device__ complex operator/(complex b) const {
    complex a = *this;
    if (::fabs(b.real) < ::fabs(b.imag)) a = {imag, -real}, b = {b.imag, -b.real};
    const T ratio = b.imag / b.real, scale = b.real + b.imag * ratio;
    return {(a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale};
  }
  __device__ bool operator==(complex b) const { return real == b.real && imag == b.imag; }
  __device__ bool operator!=(complex b) const { return !(*this == b); }
};

template <class T, class Real>
__device__ kp::complex<T> to_complex(Real a) {
  return {(T)a, 0};
}
template <class T, class Part>
__device__ kp::complex<T> to_complex(kp::complex<Part> a) {
  return {(T)a.real, (T)a.imag};
}

// The axis of `length` is reduced to `parts` totals. A single one takes in the initial value.
struct axes {
  long long outer, length, inner, parts;
};

// For an `inner` of 1. A block of 256 threads makes each total, from every `parts`th tile of 4,096.
template <class T, class Read, class Combine>
__device__ void reduce_rows(Read read, Combine combine, T initial, T* totals, kp::axes axes) {
  constexpr int threads = 256, each = 16, tile = threads * each;
  const long long row = blockIdx.x / axes.parts * axes.length;
  const long long first = blockIdx.x % axes.parts * tile;
  T own{};
  bool has_own = false;
  const auto take = [&](T item) {
    own = has_own ? combine(own, item) : item;
    has_own = true;
  };
  long long start = first;
  for (; start + tile <= axes.length; start += axes.parts * tile) {
    T items[each];
#pragma unroll
    for (int k = 0; k < each; ++k) items[k] = read(row + start + threadIdx.x + k * threads);
#pragma unroll
    for (int k = 1; k < each; ++k) items[0] = combine(items[0], items[k]);
    take(items[0]);
  }
  for (long long i = start + threadIdx.x; i < axes.length; i += threads) take(read(row + i));
  using Block = cub::BlockReduce<T, threads>;
  __shared__ typename Block::TempStorage scratch;
  own =
      Block(scratch).Reduce(own, combine, (int)kp::least<long long>(axes.length - first, threads));
  if (threadIdx.x == 0) totals[blockIdx.x] = axes.parts == 1 ? combine(initial, own) : own;
}

// A thread makes each total, from every `parts`th element.
template <class T, class Read, class Combine>
__device__ void reduce_columns(Read read, Combine combine, T initial, T* totals, kp::axes axes) {
  const long long own = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (own >= axes.outer * axes.parts * axes.inner) return;
  const long long column =
      own / axes.inner / axes.parts * axes.length * axes.inner + own % axes.inner;
  long long i = own / axes.inner % axes.parts;
  T total = initial;
  if (axes.parts > 1) {
    total = read(column + i * axes.inner);
    i += axes.parts;
  }
  for (; i < axes.length; i += axes.parts) total = combine(total, read(column + i * axes.inner));
  totals[own] = total;
}
