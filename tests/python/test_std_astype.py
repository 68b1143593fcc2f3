"""std.astype, against NumPy and ml_dtypes."""

import bisect
import math

import ml_dtypes
import numpy as np
import pytest
from support import KERNELS, SLOW, ints

import kernport as kp
from kernport import std

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NARROW = ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2"]
FLOATS = [*NARROW, "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
ALL = ["bool", *INTEGERS, *FLOATS, *COMPLEX]

pytestmark = pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered")


def every(dtype):
    """Return each value of an 8- or 16-bit dtype."""
    size = np.dtype(dtype).itemsize
    return np.arange(256**size, dtype=f"u{size}").view(dtype)


def sample(dtype):
    """Return values of every size, and those around each power of two."""
    if dtype == "bool":
        return np.array([True, False, True])
    if np.dtype(dtype).itemsize == 1:
        return every(dtype)
    random = np.random.default_rng(0)
    drawn = np.frombuffer(random.bytes(1001 * np.dtype(dtype).itemsize), dtype)
    if dtype in INTEGERS:
        near = [(s * 2**p + d) % 2**64 for s in (1, -1) for p in range(64) for d in (-1, 0, 1)]
        return np.concatenate([drawn, np.array(near, "uint64").astype(dtype)])
    near = [s * 2.0**p + d for s in (1, -1) for p in range(-30, 66) for d in (-1, -0.5, 0, 0.75)]
    special = [-0.0, np.inf, -np.inf, np.nan, -np.nan, 448, 464, 465, 65519, 65520]
    return np.concatenate([drawn, np.array(near + special).astype(dtype)])


def nearest(host, dtype):
    """Round once, by a search of the dtype's values. ml_dtypes rounds to float32 first."""
    table = every(dtype)
    half = len(table) // 2
    steps = table[:half].astype("float64")
    steps = steps[np.isfinite(steps)]
    steps = np.append(steps, 2 * steps[-1] - steps[-2])  # the next code is an infinity, or NaN
    middles = ((steps[:-1] + steps[1:]) / 2).tolist()
    result = np.full(len(host), np.nan, dtype)
    numbers = host.tolist() if host.dtype.name in INTEGERS else host.astype("float64").tolist()
    for i, number in enumerate(numbers):
        if not math.isnan(number):
            code = bisect.bisect_left(
                middles, abs(number)
            )  # Python compares ints to floats exactly
            code += code % 2 and code < len(middles) and middles[code] == abs(number)
            result[i] = table[code + half * (math.copysign(1, number) < 0)]
    return result


def saturated(host, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    numbers = host.astype("float64").tolist()
    return np.array([0 if math.isnan(n) else int(min(max(n, low), high)) for n in numbers], dtype)


def expected(host, dtype):
    if host.dtype.name in FLOATS and dtype in INTEGERS:
        return saturated(host, dtype)  # NumPy leaves open what is out of range
    if dtype in NARROW and host.dtype.name not in ("bool", "float32"):
        return nearest(host, dtype)
    return (host.astype("float32") if host.dtype.name in NARROW else host).astype(dtype)


def assert_same(buffer, wanted):
    """Compare the bits, except those of NaNs."""
    got = buffer.numpy()
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if got.dtype.kind == "c":
        got, wanted = got.view(got.real.dtype), wanted.view(got.real.dtype)
    np.testing.assert_array_equal(nans := np.isnan(got), np.isnan(wanted))
    bits = f"u{got.itemsize}"
    np.testing.assert_array_equal(got[~nans].view(bits), wanted[~nans].view(bits))


@pytest.mark.parametrize("source", ALL)
def test_every_pair_of_dtypes(source):
    host = sample(source)
    x = kp.array(host)
    for dtype in COMPLEX if source in COMPLEX else ALL:
        assert_same(std.astype(x, dtype), expected(host, dtype))


@pytest.mark.parametrize("dtype", NARROW)
def test_each_narrow_float_and_the_halfway_points_between_them(dtype):
    wide = every(dtype).astype("float32")
    assert_same(std.astype(every(dtype), "float32"), wide)
    middles = wide[:-1] / 2 + wide[1:] / 2
    host = np.concatenate([wide, middles, *(np.nextafter(middles, e) for e in (np.inf, -np.inf))])
    assert_same(std.astype(host, dtype), host.astype(dtype))


def test_a_number_is_rounded_only_once():
    doubles = np.array([1 + 2.0**-11 + 2.0**-40, 1 + 3 * 2.0**-11 - 2.0**-40, 2.0**-25 + 2.0**-60])
    assert_same(std.astype(doubles, "float16"), doubles.astype("float16"))
    integer = kp.array([2**60 + 2**52 + 1], "int64")
    assert std.astype(integer, ml_dtypes.bfloat16).item() == 2**60 + 2**53


def test_shapes_views_and_copies():
    host = np.arange(30, dtype="int8").reshape(5, 3, 2)
    x = kp.array(host)
    for rows in (slice(1, 4), slice(0, 0), 3):
        assert_same(std.astype(x[rows], np.float64), host[rows].astype("float64"))
    assert_same(std.astype(x[1][2][1], "uint64"), np.array(11, "uint64"))
    assert std.astype(x[0][1].view("bool"), "int32").tolist() == [1, 1]  # the bytes 2 and 3
    copy = std.astype(x, "int8")
    x.fill(0)
    assert_same(copy, host)


def test_it_follows_the_current_stream(runtime):
    x = ints(0, 0, 0)
    with kp.Stream():
        runtime.slow_set(x, 3, 2, SLOW, threads=3)
        results = [std.astype(x, "float32"), std.astype(x, "int32")]
    assert [each.tolist() for each in results] == [[2, 2, 2]] * 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: std.astype([1], "int8"), "std.astype: x needs a buffer"),
        (lambda: std.astype(ints(1), "int7"), "int7"),
        (lambda: std.astype(np.zeros(1, "i4,i4"), "int8"), "x needs bools or numbers, got record"),
        (lambda: std.astype(np.zeros(1, "complex64"), "float64"), "imaginary.*View x as float32"),
        (lambda: std.astype(kp.zeros(5, "int8")[1:].view("int32"), "int8"), "not aligned to 4"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(kp.ArgumentError, match=cause):
        call()


def test_a_library_s_own_type_is_refused():
    vector = kp.load(KERNELS / "types.cu").types["float4"]
    with pytest.raises(kp.ArgumentError, match="dtype needs bools or numbers, got float4"):
        std.astype(ints(1), vector)


@pytest.mark.cuda
@pytest.mark.parametrize("source", ALL)
def test_both_devices_give_the_same_bytes(source):
    host = sample(source)
    for dtype in COMPLEX if source in COMPLEX else ALL:
        with kp.device("cpu"):
            on_cpu = std.astype(host, dtype).tobytes()
        assert std.astype(host, dtype).tobytes() == on_cpu, dtype
