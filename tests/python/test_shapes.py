"""Kernel.shaped: extents and strides by name."""

import pickle

import numpy as np
import pytest

import kernport as kp

SOURCE = """
template <class T>
__global__ void matvec(T* out, const T* m, const T* v, int rows, int cols) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  out[row] = 0;
  for (int col = 0; col < cols; ++col) out[row] += m[row * cols + col] * v[col];
}
__global__ void add(int h, int w, float* a, long down, long across, const float* b, int pitch) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < w && y < h) a[y * down + x * across] += b[y * pitch + x];
}
__global__ void tell(int* out, const float* x, const float* optional, int n, int k, unsigned char size) {
  unsigned shared;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared));
  const int all[] = {n, k, size, (int)gridDim.x, (int)blockDim.x, (int)blockDim.y, (int)shared};
  for (int i = 0; i < 7; ++i) out[i] = all[i];
}
"""
RANDOM = np.random.default_rng(1)


@pytest.fixture(scope="module")
def lib():
    return kp.compile(SOURCE)


@pytest.fixture(scope="module")
def matvec(lib):
    return lib.matvec.shaped(m="rows, cols", v="cols", out="rows", threads="rows")


@pytest.fixture(scope="module")
def add(lib):
    return lib.add.shaped(a="h: down, w: across", b="h: pitch, w", threads="w, h")


def numbers(*shape, dtype=np.float32):
    return RANDOM.integers(-9, 9, shape).astype(dtype)


class Lender:
    """An array that comes by DLPack alone."""

    def __init__(self, array):
        self.__dlpack_device__, self._array = array.__dlpack_device__, array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


@pytest.mark.parametrize("wrap", [kp.array, np.array])
@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_integers_and_sizes_are_filled_in(matvec, wrap, dtype):
    for rows, cols in [(1500, 7), (3, 1), (0, 4)]:
        m, v = numbers(rows, cols, dtype=dtype), numbers(cols, dtype=dtype)
        matvec(out := wrap(np.zeros(rows, dtype)), wrap(m), wrap(v))
        assert out.tolist() == (m @ v).tolist()


def test_names_lists_and_the_other_ways_to_call(matvec):
    m, v, out = kp.array([[1, 2], [3, 4]], "float32"), kp.array([1, 1], "float32"), [0, 0]
    matvec(out, v=[10, 1], m=m, rows=2)
    assert out == [12, 34]
    result = kp.zeros(2, "float32")
    for run in (
        matvec.bind(result, m, v),
        matvec.tune(result, m, v, blocks=[32, 64]),
        lambda: matvec["float32"](result, [[1, 2], [3, 4]], v),
        lambda: pickle.loads(pickle.dumps(matvec))(result, m, v),
    ):
        result.fill(0)
        run()
        assert result.tolist() == [3, 7]
    assert matvec.check(result, m, v).omitted == []


def test_a_default_may_come_before_a_filled_integer():
    source = "__global__ void put(int* x, int value = 7, int n = 0) { x[n - 1] = value; }"
    put, x = kp.compile(source).put.shaped(x="n", threads=1), kp.zeros(3, "int32")
    put(x)
    put(x[:2], 5)
    put(value=4, x=x[:1])
    assert x.tolist() == [4, 5, 7]


def test_an_error_names_both_arguments(matvec):
    out, m, v = (kp.zeros(shape, "float32") for shape in (5, (5, 128), 128))
    for arguments, named, message in [
        (
            (out, m, v[:3]),
            {},
            r"cols is 128 by m \[rows, cols\], whose shape is \(5, 128\), and 3 by v",
        ),
        ((out[:4], m, v), {}, r"rows is 5 by m .* and 4 by out"),
        ((out, m, v), {"cols": 64}, r"cols is 64 by the argument cols, and 128 by m"),
        (
            (out, v, v),
            {},
            r"the number of axes is wrong in m \[rows, cols\], whose shape is \(128\)",
        ),
        ((out, m, v, 5, 128), {}, r"takes 3 arguments \(out, m, v\)"),
        ((out, m), {}, "v is missing"),
        ((out, m, kp.Pointer(v.address)), {}, "v needs an array with a shape"),
        ((out, numbers(128, 5).T, v), {}, r"strides do not fit in m .* \(1, 5\) elements"),
    ]:
        with pytest.raises(kp.ArgumentError, match=message):
            matvec(*arguments, **named)


def test_expressions_and_integers_with_rules(lib):
    tell = lib.tell.shaped(
        out=7,
        x="*n, 2 * k + 1",
        optional="min(n, 3)",
        size="n * k % 1000",
        grid="cdiv(n, 4)",
        block=(2, "max(k / 2, 1)"),
        shared="4 * (k - 1)",
    )
    tell(out := [0] * 7, numbers(3, 2, 9), None, 4)
    assert out == [6, 4, 24, 2, 2, 2, 12]
    tell(out, numbers(9), numbers(1), 4, block=1, shared=8)
    assert out == [1, 4, 4, 1, 1, 1, 8]
    with pytest.raises(kp.ArgumentError, match=r"must be 7 in x .*; k is 3 by the argument k"):
        tell(out, numbers(2, 9), None, 3)
    with pytest.raises(kp.ArgumentError, match=r"\(size\) .*400"):
        tell(out, numbers(100, 9), None, 4)


VIEWS = {
    "dense": lambda a: a[:],
    "slice": lambda a: a[1:5, 2:7],
    "steps": lambda a: a[::2, ::3],
    "transpose": lambda a: a.T,
    "row": lambda a: a[3:4, ::2],
    "column": lambda a: a[:, 3:4],
    "empty": lambda a: a[:0, ::2],
}


@pytest.mark.parametrize("wrap", [lambda a: a, pytest.param(Lender, marks=pytest.mark.cpu)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_named_strides_take_views(add, view, order, wrap):
    whole = numbers(6, 8).copy(order)
    expected, (h, w) = whole.copy(), view(whole).shape
    b = numbers(9, 11)[:h, 1 : w + 1]
    view(expected)[...] += b
    add(wrap(view(whole)), wrap(b))
    assert np.array_equal(whole, expected)


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["torch", "cupy"])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_on_a_gpu(add, view, name):
    peer = pytest.importorskip(name)
    upload = peer.asarray if name == "cupy" else lambda a: peer.tensor(a, device="cuda")
    expected, b = numbers(6, 8), numbers(9, 11)
    whole, (h, w) = upload(expected), view(expected).shape
    view(expected)[...] += 2 * b[:h, :w]
    add(view(whole), upload(b)[:h, :w])
    add.bind(view(whole), upload(b)[:h, :w])()
    assert whole.tolist() == expected.tolist()


@pytest.mark.parametrize("wrap", [lambda a: a, pytest.param(Lender, marks=pytest.mark.cpu)])
def test_strides_that_the_kernel_is_not_told(lib, add, wrap):
    a = numbers(4, 4)
    with pytest.raises(kp.ArgumentError, match="strides do not fit in b"):
        add(a, wrap(numbers(4, 4).T))
    with pytest.raises(kp.ArgumentError, match="negative"):
        add(a, wrap(numbers(4, 4)[::-1]))
    with pytest.raises(kp.ArgumentError, match="needs contiguous memory"):
        lib.add.shaped(a="h, w")(a, 4, 1, wrap(numbers(4, 4).T), 4, threads=1)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"c": "h"}, 'no parameter or size named "c"'),
        ({"a": "h w"}, 'cannot read "h w"'),
        ({"a": "h, sqrt(w)"}, "cannot read"),
        ({"a": "(" * 300}, "more than 200 characters"),
        ({"a": "h", "threads": "n"}, "nothing gives n a value"),
        ({"a": "h: step"}, "the stride step is no parameter's name"),
        ({"a": "b"}, "b is a parameter, and no integer"),
        ({"a": "h", "grid": "h", "threads": "h"}, "not both"),
        ({"a": "h", "block": "1, 1, 1, 1"}, "block has 4 sizes"),
    ],
)
def test_rules_that_make_no_sense(lib, rules, message):
    with pytest.raises(kp.ArgumentError, match=message):
        lib.add.shaped(**rules)


def test_a_tuner_applies_the_rules_and_deduces(matvec):
    m, v, out = numbers(300, 5), numbers(5), np.zeros(300, np.float32)
    options = {"blocks": [32, 64], "reference": lambda _, m, v: {"out": m @ v}, "remember": False}
    report = matvec.tuner(template={"T": [np.int8, "float32"]}, **options).tune(out, m, v)
    assert [each.config.T for each in report.passed_over] == [np.int8] * 2
    tuner = matvec.tuner(**options)
    tuner(out, m, v)
    assert out.tolist() == (m @ v).tolist()
    with pytest.raises(kp.ArgumentError, match="cols is 5 by m"):
        tuner(out, m, v[:3])
