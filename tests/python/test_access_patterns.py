"""Each way of going through memory that the CPU device has a short cut for gives NumPy's result."""

import numpy as np
import pytest

import kernport as kp

SOURCE = r"""
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// Each thread has a row, and may write ahead of where it reads.
template <class T> __device__ void weigh(T* rows, int* sums, int length, int ahead) {
  T* row = rows + size_t{INDEX} * length;
  int sum = 0;
  for (int i = 0; i < length; ++i) {
    sum += row[i] * (i + 1);
    if (ahead > 0 && i % 5 == 0 && i + ahead < length) row[i + ahead] = 7;
  }
  sums[INDEX] = sum;
}
__global__ void int8(signed char* r, int* s, int n, int ahead) { weigh(r, s, n, ahead); }
__global__ void uint8(unsigned char* r, int* s, int n, int ahead) { weigh(r, s, n, ahead); }
__global__ void int16(short* r, int* s, int n, int ahead) { weigh(r, s, n, ahead); }

// A step of 0 gives all of a row's threads one factor.
template <class T> __device__ void multiply(const T* a, const T* b, T* c, int n, int p, int q) {
  const int x = threadIdx.x, y = blockIdx.x * blockDim.y + threadIdx.y;
  T sum = 0;
  for (int i = 0; i < n; ++i) sum = fma(a[y * 64 + x * p + i], b[i * 64 + x * q], sum);
  c[y * blockDim.x + x] = sum;
}
__global__ void float32(float* a, float* b, float* c, int n, int p, int q) { multiply(a, b, c, n, p, q); }
__global__ void float64(double* a, double* b, double* c, int n, int p, int q) { multiply(a, b, c, n, p, q); }

__global__ void subtract(const float* a, const float* b, float* c, int n) {
  if (INDEX < n) c[INDEX] = b[INDEX] - a[INDEX];
}

// With one warp, all the reads come before the writes.
__global__ void shift(float* x) {
  const float value = x[threadIdx.x] * 2;
  __syncwarp();
  x[threadIdx.x + 1] = value;
}

__global__ void turn(const int4* in, const int* order, int4* out, int n) {
  if (INDEX >= n) return;
  const int4 own = in[order[INDEX]];
  out[n - 1 - INDEX] = {own.y, own.z, own.w, own.x};
}
"""


@pytest.fixture(scope="module")
def lib():
    return kp.compile(SOURCE)


def numbers(dtype, *shape, low=-100):
    return np.random.default_rng(sum(shape)).integers(low, 100, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
@pytest.mark.parametrize(("length", "ahead"), [(8, 0), (37, 0), (64, 0), (64, 1), (64, 9)])
def test_a_thread_reads_its_row_and_what_it_has_written(lib, dtype, length, ahead):
    rows = numbers(dtype, 96 * 50, length)
    sums = kp.zeros(len(rows), "int32")
    lib[dtype](kp.array(rows), sums, length, ahead, grid=50, block=96)
    if ahead:
        rows[:, ahead::5] = 7
    np.testing.assert_array_equal(sums.numpy(), rows @ np.arange(1, length + 1))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("width", [4, 8, 16])
@pytest.mark.parametrize(("p", "q"), [(0, 0), (0, 1), (1, 0), (1, 1), (2, 1)])
def test_a_sum_of_products(lib, dtype, width, p, q):
    a, b, n = numbers(dtype, 8 * 40, 64), numbers(dtype, 64, 64), 11
    c = kp.zeros((len(a), width), dtype)
    lib[dtype](kp.array(a), kp.array(b), c, n, p, q, grid=40, block=(width, 8))
    x = np.arange(width)
    np.testing.assert_array_equal(c.numpy(), sum(a[:, x * p + i] * b[i, x * q] for i in range(n)))


@pytest.mark.parametrize("n", [1, 1000, 20_000, 32_768])
@pytest.mark.parametrize("target", range(3))
def test_a_result_may_take_the_place_of_an_input(lib, n, target):
    arrays = numbers("float32", 3, n)
    buffers = [kp.array(each) for each in arrays]
    lib.subtract(buffers[0], buffers[1], buffers[target], n, threads=n)
    np.testing.assert_array_equal(buffers[target].numpy(), arrays[1] - arrays[0])


def test_a_result_may_overlap_an_input(lib):
    x = kp.array(before := numbers("float32", 33))
    lib.shift(x, threads=32)
    np.testing.assert_array_equal(x.numpy()[1:], 2 * before[:-1])


@pytest.mark.parametrize("n", [31, 5000])
def test_vectors_are_gathered_and_scattered(lib, n):
    values, order = numbers("int32", n, 4), np.random.default_rng(n).permutation(n).astype("int32")
    out = np.zeros_like(values)
    lib.turn(values, order, out, n, threads=n)
    np.testing.assert_array_equal(out, np.roll(values[order], -1, axis=1)[::-1])


@pytest.mark.cpu
@pytest.mark.parametrize(("short", "action"), [(0, "reads"), (1, "reads"), (2, "writes")])
def test_a_short_cut_still_finds_the_thread_that_overruns(lib, short, action):
    n = 32_768
    buffers = [kp.zeros(n - (i == short), "float32") for i in range(3)]
    with pytest.raises(
        kp.DeviceError, match=rf"\(127, 0, 0\), thread \(255, 0, 0\).*it {action} 4"
    ):
        lib.subtract(*buffers, n, grid=128, block=256)
