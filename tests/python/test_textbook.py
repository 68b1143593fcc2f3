"""Textbook kernels against NumPy. Integers match exactly.

float32 results are within 1e-4 of a float64 reference, and float64 ones within 1e-12, both
relative to the reference's largest magnitude.
"""

import functools
import statistics

import numpy as np
import pytest
from support import KERNELS

import kernport as kp


@functools.cache
def library(name):
    return kp.load(KERNELS / f"textbook/{name}.cu")


@pytest.fixture
def random():
    return np.random.default_rng(3)


def run(kernel, *arguments, **options):
    """Launch with NumPy arrays, and return all of them as they are afterwards."""
    given = [kp.array(a) if isinstance(a, np.ndarray) else a for a in arguments]
    kernel(*given, **options)
    return [a.numpy() for a in given if isinstance(a, kp.Buffer)]


def assert_matches(actual, expected):
    if actual.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected)
        return
    tolerance = 1e-4 if actual.dtype == np.float32 else 1e-12
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("name", ["matmul_naive", "matmul_tiled"])
def test_matmul(random, name):
    a, b = random.standard_normal((70, 45), "f"), random.standard_normal((45, 83), "f")
    *_, c = run(
        library("matrices")[name],
        a,
        b,
        np.zeros((70, 83), "f"),
        70,
        83,
        45,
        threads=(83, 70),
        block=(16, 16),
    )
    assert_matches(c, a.astype("d") @ b)


def test_transpose(random):
    a = random.integers(0, 1000, (75, 100), "i")
    _, out = run(
        library("matrices").transpose,
        a,
        np.zeros((100, 75), "i"),
        75,
        100,
        grid=(4, 3),
        block=(32, 8),
    )
    assert_matches(out, a.T)


def test_sparse_times_vector(random):
    dense, x = random.random((61, 300)) * (random.random((61, 300)) < 0.2), random.random(300)
    starts = np.r_[0, np.count_nonzero(dense, axis=1).cumsum()].astype("i")
    sparse = (starts, dense.nonzero()[1].astype("i"), dense[dense != 0])
    *_, y = run(
        library("matrices").sparse_times_vector, *sparse, x, np.zeros(61), 61, threads=61 * 32
    )
    assert_matches(y, dense @ x)


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("softmax", lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True)),
        (
            "layer_norm",
            lambda x: (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5),
        ),
    ],
)
def test_rows(random, name, reference):
    x = random.standard_normal((9, 777), "f")
    _, out = run(library("matrices")[name], x, np.zeros_like(x), 777, grid=9, block=128, shared=512)
    assert_matches(out, reference(x.astype("d")))


def test_floyd_warshall(random):
    expected = edges = random.integers(1, 100, (27, 27), "i")
    for via in range(27):
        expected = np.minimum(expected, expected[:, [via]] + expected[[via]])
    assert_matches(
        *run(library("matrices").floyd_warshall, edges, 27, grid=1, block=(32, 32)), expected
    )


@pytest.mark.parametrize(
    ("source", "name"),
    [
        *(
            ("reductions", f"sum_{name}")
            for name in (
                "tree<int>",
                "tree<double>",
                "shuffle",
                "tiles",
                "last_block",
                "grid",
                "locked",
            )
        ),
        ("lockstep", "sum_unrolled"),
    ],
)
def test_sum(random, source, name):
    x = random.random(100003) if "double" in name else random.integers(-1000, 1000, 100003, "i")
    options = {"grid": 13, "block": 256, "shared": 2048, "cooperative": name == "sum_grid"}
    for _ in range(2):
        _, total = run(library(source)[name], x, np.zeros(1, x.dtype), x.size, **options)
        assert_matches(total, [x.sum()])


def test_first_maximum(random):
    x = random.integers(0, 500, 10001, "I")
    _, (best,) = run(
        library("reductions").first_maximum, x, np.zeros(1, "Q"), x.size, threads=x.size
    )
    assert (int(best) >> 32, ~int(best) & 0xFFFFFFFF) == (x.max(), x.argmax())


def test_histogram(random):
    x = random.binomial(255, 0.3, 300007).astype("B")
    _, counts = run(
        library("reductions").histogram, x, np.zeros(256, "I"), x.size, grid=7, block=100
    )
    assert_matches(counts, np.bincount(x, minlength=256))


def test_count_positive(random):
    x = random.integers(-5, 5, 200003, "i")
    _, total = run(
        library("reductions").count_positive, x, np.zeros(1, "i"), x.size, threads=x.size
    )
    assert_matches(total, [(x > 0).sum()])


@pytest.mark.parametrize(
    ("source", "name", "width", "reference"),
    [
        ("orders", "scan_hillis_steele", 1000, lambda x: x.cumsum(1)),
        ("orders", "scan_blelloch", 1024, lambda x: x.cumsum(1) - x),
        ("orders", "scan_shuffle", 480, lambda x: x.cumsum(1)),
        ("lockstep", "scan_warp", 32, lambda x: x.cumsum(1)),
        ("orders", "sort_bitonic", 1024, np.sort),
        ("orders", "sort_odd_even", 101, np.sort),
        ("orders", "sort_radix", 256, np.sort),
    ],
)
def test_scan_or_sort(random, source, name, width, reference):
    x = random.integers(-100000, 100000, (5, width), "i")
    assert_matches(
        *run(library(source)[name], x, grid=5, block=width, shared=8 * width), reference(x)
    )


@pytest.mark.parametrize("blocks", [40, 1500])
def test_chained_scan(random, blocks):
    x = random.integers(-1000, 1000, blocks * 64, "i")
    state = (np.zeros(1, "i"), np.zeros(blocks, "Q"))
    out, *_ = run(library("orders").scan_chained, x, *state, grid=blocks, block=64, shared=128)
    assert_matches(out, x.cumsum())


def test_keep_positive(random):
    x = random.integers(-1000, 1000, 5001, "i")
    _, out, (count,) = run(
        library("orders").keep_positive,
        x,
        np.zeros_like(x),
        np.zeros(1, "i"),
        x.size,
        threads=x.size,
    )
    assert_matches(np.sort(out[:count]), np.sort(x[x > 0]))


def test_waiting_for_a_volatile_flag():
    assert_matches(
        *run(library("lockstep").wait_for_flag, np.zeros(2, "i"), grid=3, block=64), [42, 42]
    )


def test_stencil(random):
    x = random.standard_normal(1001, "f")
    _, out = run(library("fields").stencil, x, np.zeros_like(x), x.size, threads=x.size)
    assert_matches(out, np.convolve(x, [1, 2, 3, 4, 3, 2, 1], "same"))


def test_convolution(random):
    image, mask = random.random((50, 67), "f"), random.standard_normal((5, 5), "f")
    options = {"threads": (63, 46), "block": (16, 16), "shared": 1600}
    *_, out = run(
        library("fields").convolve, image, mask, np.zeros((46, 63), "f"), 50, 67, 5, **options
    )
    windows = np.lib.stride_tricks.sliding_window_view(image.astype("d"), (5, 5))
    assert_matches(out, (windows * mask).sum((2, 3)))


def test_laplacian(random):
    x = random.random((21, 21, 21))
    _, out = run(library("fields").laplacian, x, np.zeros_like(x), 21, threads=(21, 21, 21))
    expected = sum(np.roll(x, step, axis) for axis in range(3) for step in (-1, 1)) - 6 * x
    assert_matches(out, np.pad(expected[1:-1, 1:-1, 1:-1], 1))


def test_n_body(random):
    bodies = random.random((384, 4), "f")
    _, pulls = run(
        library("fields").gravity,
        bodies,
        np.zeros((384, 3), "f"),
        384,
        grid=3,
        block=128,
        shared=2048,
    )
    d = bodies[None, :, :3].astype("d") - bodies[:, None, :3]
    assert_matches(pulls, (d * (bodies[:, 3] / ((d**2).sum(2) + 0.01) ** 1.5)[..., None]).sum(1))


def test_life(random):
    expected = cells = random.integers(0, 2, (32, 32), "B")
    for _ in range(20):
        around = (
            sum(np.roll(expected, (y, x), (0, 1)) for y in (-1, 0, 1) for x in (-1, 0, 1))
            - expected
        )
        expected = ((around == 3) | ((around == 2) & (expected == 1))).astype("B")
    assert_matches(*run(library("fields").life, cells, 20, grid=1, block=(32, 32)), expected)


def test_fft(random):
    signal = random.standard_normal(1024)
    (out,) = run(library("fields").fft, signal, grid=1, block=512, shared=8192)
    assert_matches(out, np.fft.fft(signal.view("D")).view("d"))


def test_black_scholes(random):
    spot, cdf = random.uniform(50, 150, 500), np.vectorize(statistics.NormalDist().cdf)
    _, price = run(
        library("fields").call_price, spot, np.zeros(500), 100, 0.05, 0.2, 500, threads=500
    )
    d = (np.log(spot / 100) + 0.07) / 0.2
    assert_matches(price, spot * cdf(d) - 100 * np.exp(-0.05) * cdf(d - 0.2))
