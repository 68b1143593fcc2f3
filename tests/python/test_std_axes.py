"""The standard kernels that work along an axis, against NumPy."""

import math

import numpy as np
import pytest
from support import SLOW, ints, python

import kernport as kp
from kernport import std

EXTREMES = ["min", "max", "argmin", "argmax"]
SHAPES = [(1,), (1, 1), (7, 3), (2, 3, 1, 5, 2), (300, 17), (3, 130, 33), (2, 16_385), (4100, 5)]
LARGE = [(3, 5_000_011), (1_000_003, 7), (2049, 4097), (129, 257, 131), (2, 300_007, 33)]
# Each dtype is a build, so most run only on a GPU.
each_case = pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        pytest.param(dtype, shape, marks=marks, id=f"{dtype}-{'x'.join(map(str, shape))}")
        for dtypes, shapes, marks in [
            (["int32", "float32"], SHAPES, ()),
            (["uint32", "int64", "uint64", "float64"], SHAPES, pytest.mark.cuda),
            (["int64", "float32"], LARGE, pytest.mark.cuda),
        ]
        for dtype in dtypes
        for shape in shapes
    ],
)


def sample(dtype, shape):
    """Return numbers with many ties: integers of the whole range, or floats that add exactly."""
    random = np.random.default_rng(shape)
    if np.dtype(dtype).kind == "f":
        return random.integers(-500, 500, shape).astype(dtype) / 4
    limits = np.iinfo(dtype)
    pool = random.integers(limits.min, limits.max, 500, dtype)
    pool[:2] = limits.min, limits.max
    return random.choice(pool, shape)


def assert_same(buffer, expected):
    np.testing.assert_array_equal(buffer.numpy(), expected, strict=True)


def assert_reductions(x, host, axis):
    for name in ["sum", *EXTREMES]:
        assert_same(getattr(std, name)(x, axis=axis), getattr(np, name)(host, axis=axis))


def assert_topk(x, host, axis, counts):
    # NumPy sorts upward, with NaNs last. So the mirror of a mirror's order has the first tie first.
    mirrored = np.argsort(np.flip(host, axis), axis, kind="stable")
    order = host.shape[axis] - 1 - np.flip(mirrored, axis)
    for k in counts:
        values, indices = std.topk(x, k, axis=axis)
        assert_same(indices, best := order.take(range(k), axis))
        assert_same(values, np.take_along_axis(host, best, axis))


@each_case
def test_reductions(dtype, shape):
    host = sample(dtype, shape)
    x = kp.array(host)
    for axis in range(-1, len(shape) - 1):
        assert_reductions(x, host, axis)
    assert (std.argmin(x), std.argmax(x)) == (host.argmin(), host.argmax())
    assert_same(x, host)


@each_case
def test_topk(dtype, shape):
    host = sample(dtype, shape)
    x = kp.array(host)
    for axis in range(-1, len(shape) - 1):
        length = shape[axis]
        assert_topk(x, host, axis, {1, min(5, length), length // 3, length})


@pytest.mark.parametrize("shape", [(40_000, 1), (20_000, 3), (300_000, 32)], ids=str)
def test_a_lone_extreme_is_found_in_any_piece_of_a_long_axis(shape):
    length, columns = shape
    x = kp.zeros(shape, "int32")
    for row in (length - 1, length // 2, 0):
        x[row].fill(length - row)
        assert std.argmax(x, axis=0).tolist() == [row] * columns
    assert std.sum(x, axis=0).tolist() == [1 + length // 2 + length] * columns


def test_a_long_sum_of_floats_stays_accurate():
    host = np.random.default_rng(0).random((500_000, 2), "float32")
    exact = [math.fsum(column) for column in host.T.tolist()]
    np.testing.assert_allclose(std.sum(host, axis=0).numpy(), exact, rtol=3e-7)


@pytest.mark.parametrize("shape", [(6, 7), (3, 20_000)], ids=str)
def test_nans_infinities_and_zeros(shape):
    random = np.random.default_rng(1)
    host = random.choice(np.array([0.0, -0.0, 1, -np.inf, np.inf], "float32"), shape)
    host[0, -1], host[0, 2], host[1, -2], host[2] = np.nan, -np.nan, np.nan, -np.inf
    x = kp.array(host)
    for axis in (0, 1):
        with np.errstate(invalid="ignore"):
            assert_reductions(x, host, axis)
        assert_topk(x, host, axis, [3, shape[axis]])
    assert (std.argmin(x), std.argmax(x), std.argmax(x[2])) == (2, 2, 0)


def test_views_and_host_arrays():
    host = sample("int32", (9, 3, 5))
    assert_reductions(kp.array(host)[1:8], host[1:8], 1)
    assert_topk(kp.array(host)[3], host[3], 0, [2])
    assert_reductions(host, host, np.int64(2))
    assert std.argmax(kp.array(host)[4][1][2]) == 0  # of no axes


def test_empty_input():
    host = np.zeros((2, 0, 3), "int32")
    x = kp.array(host)
    assert_same(std.sum(x, axis=1), host.sum(axis=1))
    assert_reductions(x, host, 0)
    assert_topk(x, host, 2, [0, 2])
    assert_topk(x, host, 1, [0])
    for name in EXTREMES:
        with pytest.raises(kp.ArgumentError, match=f"std.{name}: axis 1 of x is empty"):
            getattr(std, name)(x, axis=-2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: std.sum(x, axis=2), r"axis is 2, and x has the shape \(2, 3\).*from -2 to 1"),
        (lambda x: std.argmax(x, axis=-3), "std.argmax: axis is -3"),
        (lambda x: std.topk(x, 1, axis=2), "std.topk: axis is 2"),
        (lambda x: std.min(x[0][0], axis=0), "x has no axes"),
        (lambda x: std.max(x, axis=1.0), "axis needs an integer"),
        (lambda x: std.max(x, axis=True), "axis needs an integer"),
        (lambda x: std.sum(x, axis=(0, 1)), "axis needs an integer.*a sequence of 2"),
        (lambda x: std.argmin(x[:0]), "std.argmin: x is empty"),
        (lambda x: std.argmin(x.view("int8")), "32- or 64-bit integers or floats, got int8"),
        (lambda x: std.topk(x, 3, axis=0), "k is 3, and axis 0 of x has 2 elements"),
        (lambda x: std.topk(x, -1, axis=0), "k is -1"),
        (lambda x: std.topk(x, 1), "one axis, got 2. Give an axis"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(kp.ArgumentError, match=cause):
        call(kp.zeros((2, 3), "int32"))


def test_they_follow_the_current_stream(runtime):
    x = ints(0, 0, 0, 1)
    with kp.Stream():
        runtime.slow_set(x, 3, 2, SLOW, threads=3)
        table = x.reshape(2, 2)
        results = [std.sum(table, axis=0), std.argmin(table, axis=1), *std.topk(x, 1, axis=0)]
        assert std.argmin(x) == 3
    assert [each.tolist() for each in results] == [[4, 3], [0, 1], [2], [0]]


def test_a_graph_refuses_them():
    x = ints(1, 2)
    with kp.graph():
        for refused in (std.sum, std.argmax, lambda x, axis: std.topk(x, 1, axis)):
            with pytest.raises(kp.ArgumentError, match="a graph cannot record it"):
                refused(x, axis=0)


def test_they_run_on_their_buffer_s_device():
    script = """
with kp.device("cpu:1"):
    x = kp.array([[3, 1], [2, 5]], "int32")
for result in (kp.std.sum(x, axis=0), kp.std.topk(x, 1, axis=0)[1]):
    print(result.device.id, result.tolist(), kp.std.argmax(x))"""
    assert python(script, KERNPORT_CPU_DEVICES=2).stdout == "cpu:1 [5, 6] 3\ncpu:1 [[0, 1]] 3\n"


@pytest.mark.cuda
def test_floats_add_to_the_same_bits_on_both_devices():
    host = np.random.default_rng(2).standard_normal((70, 1001, 9), "float32")
    with kp.device("cpu"):
        expected = [std.sum(host, axis=axis).numpy() for axis in range(3)]
    for axis in range(3):
        assert_same(std.sum(host, axis=axis), expected[axis])


@pytest.mark.cuda
@pytest.mark.unsanitized("it would take too long")
def test_more_than_2_to_the_32_elements():
    half = 2**31 + 3
    n = 2 * half
    if kp.device().memory().free < 60 * 2**30:
        pytest.skip("needs 60 GiB")
    with std.fill(kp.empty(n, "int32"), 1) as x:
        x[n - 2 :].write([0, 7])
        assert (std.argmin(x), std.argmax(x), std.sum(x, axis=0).item()) == (n - 2, n - 1, n + 5)
        assert [each.tolist() for each in std.topk(x, 2, axis=0)] == [[7, 1], [n - 1, 0]]
        assert std.argmax(x.reshape(2, half), axis=1).tolist() == [0, half - 1]
        assert std.sum(x.reshape(half, 2), axis=0).tolist() == [half - 1, half + 6]
        assert std.max(x.reshape(half, 2), axis=1)[half - 2 :].tolist() == [1, 7]
        assert std.min(x.reshape(2, half), axis=0)[half - 2 :].tolist() == [0, 1]
        assert std.topk(x.reshape(half, 2), 1, axis=1)[1][half - 2 :].tolist() == [[0], [1]]
        assert std.astype(x, "float16")[n - 3 :].tolist() == [1, 0, 7]
    kp.device().trim()
