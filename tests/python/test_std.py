"""The standard kernels, against NumPy."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import SLOW, ints, python

import kernport as kp
from kernport import std

DTYPES = ["int32", "uint32", "int64", "uint64", "float32", "float64"]
FLOATS = DTYPES[4:]
each_dtype = pytest.mark.parametrize("dtype", DTYPES)
each_length = pytest.mark.parametrize("length", [1, 7, 100_003])


@pytest.fixture(scope="module", autouse=True)
def built():
    """Build side by side."""
    uses = [std.sum, std.sort, lambda x: std.axpy(1, x, x), lambda x: std.uniform(1, x.dtype)]
    with ThreadPoolExecutor(16) as pool:
        list(
            pool.map(
                lambda job: job[0](kp.zeros(1, job[1])), [(u, d) for u in uses for d in DTYPES]
            )
        )


def sample(dtype, length):
    """Return numbers of the whole range, with repeats."""
    random = np.random.default_rng(length)
    if dtype in FLOATS:
        pool = (100 * random.standard_normal(length // 2 + 1)).astype(dtype)
    else:
        limits = np.iinfo(dtype)
        pool = random.integers(limits.min, limits.max, length // 2 + 1, dtype, endpoint=True)
    return random.choice(pool, length)


def same(buffer, expected):
    np.testing.assert_array_equal(buffer.numpy(), expected, strict=True)
    return True


@each_dtype
@each_length
def test_reductions_and_scan(dtype, length):
    host = sample(dtype, length)
    x = kp.array(host)
    assert (std.min(x), std.max(x)) == (host.min(), host.max())
    if dtype in FLOATS:
        error = 8 * np.finfo(dtype).eps * float(np.abs(host).sum())
        assert abs(std.sum(x) - math.fsum(host)) <= error
        assert np.abs(std.scan(x).numpy() - np.cumsum(host, dtype=np.longdouble)).max() <= error
    else:
        assert std.sum(x) == host.sum()
        assert same(std.scan(x), np.cumsum(host, dtype=dtype))


@each_dtype
@each_length
def test_orders(dtype, length):
    host = sample(dtype, length)
    x, k = kp.array(host), (length + 1) // 2
    assert same(std.sort(x), np.sort(host))
    assert same(std.argsort(x), np.argsort(host, kind="stable"))
    best = np.array(sorted(range(length), key=lambda i: -host[i].item())[:k])
    values, indices = std.topk(x, k)
    assert same(indices, best)
    assert same(values, host[best])
    assert same(x, host)


@each_dtype
@pytest.mark.parametrize("start", [0, 1])
def test_axpy_and_fill(dtype, start):
    xs, ys = sample(dtype, 1003), sample(dtype, 1004)[:1003]
    x, y = kp.array(xs), kp.array(ys)
    assert std.axpy(4, x[start:-1], y[start:-1]).shape == (1002 - start,)
    ys[start:-1] += xs[start:-1] * np.dtype(dtype).type(4)  # exact, so fusing changes nothing
    assert same(y, ys)
    assert same(std.fill(y, 3), np.full(1003, 3, dtype))


@pytest.mark.parametrize("index_dtype", DTYPES[:4])
@pytest.mark.parametrize(
    ("dtype", "shape"), [("uint8", (9, 3)), ("float32", (9,)), ("int16", (9, 2, 4))]
)
def test_take(index_dtype, dtype, shape):
    host = np.arange(math.prod(shape)).astype(dtype).reshape(shape)
    indices = np.array([[8, 0, 3], [3, 1, 1]], index_dtype)
    assert same(std.take(kp.array(host), kp.array(indices)), host[indices])
    assert same(std.take(kp.array(host)[1:], [-1, -8]), host[[8, 1]])


@pytest.mark.parametrize("dtype", FLOATS)
def test_nans_infinities_and_zeros(dtype):
    host = np.array([1, np.nan, 0.0, -np.nan, -np.inf, -0.0, np.inf, -np.nan, -2], dtype)
    x = kp.array(host)
    assert all(math.isnan(reduce(x)) for reduce in (std.sum, std.min, std.max))
    assert (std.min(x[4:7]), std.max(x[4:7])) == (-np.inf, np.inf)
    assert same(std.scan(x[:3]), np.array([1, np.nan, np.nan], dtype))
    assert same(std.sort(x), np.sort(host))
    assert same(std.sort(x[3:4]), host[3:4])
    assert std.argsort(x).tolist() == [4, 8, 2, 5, 0, 6, 1, 3, 7]
    assert std.topk(x, 5)[1].tolist() == [1, 3, 7, 6, 0]


def test_empty_input():
    x = kp.zeros(0, "float32")
    results = [std.scan(x), std.sort(x), std.argsort(x), *std.topk(x, 0), std.take(x, [])]
    results += [std.axpy(1, x, x), std.fill(x, 1), std.uniform(0), std.normal(0)]
    assert (std.sum(x), [result.tolist() for result in results]) == (0, [[]] * 10)
    assert [each.tolist() for each in std.topk(ints(1), 0)] == [[], []]


def philox(counter, seed):
    """Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3"."""
    (a, b, c, d), key = counter, [seed % 2**32, seed >> 32]
    for _ in range(10):
        first, second = divmod(0xD2511F53 * a, 2**32), divmod(0xCD9E8D57 * c, 2**32)
        a, b, c, d = second[0] ^ b ^ key[0], second[1], first[0] ^ d ^ key[1], first[1]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return [a, b, c, d]


@each_dtype
def test_a_seed_gives_philox_s_numbers_on_every_device(dtype):
    seed = 2**40 + 7
    words = np.array([philox([0, 0, group, 0], seed) for group in range(300)], "uint32").ravel()
    expected = {
        "float32": lambda: ((words >> 8) / 2**24).astype("float32"),
        "float64": lambda: (words.view("uint64") >> np.uint64(11)) / 2**53,
    }.get(dtype, lambda: words.view(dtype))()
    assert same(std.uniform(599, dtype, seed=seed), expected[:599])
    assert same(std.uniform((2, 3), dtype, seed=seed), expected[:6].reshape(2, 3))
    assert std.uniform(8, dtype).tolist() != std.uniform(8, dtype).tolist()


@pytest.mark.parametrize("dtype", FLOATS)
def test_normal_numbers_follow_the_normal_distribution(dtype):
    drawn = std.normal(100_001, dtype, seed=3).numpy()
    shares = [(1 + math.erf(x / math.sqrt(2))) / 2 for x in np.sort(drawn)]
    assert np.abs(shares - np.linspace(0, 1, len(drawn))).max() < 0.006  # Kolmogorov, at 0.2%
    assert abs(np.corrcoef(drawn[1:], drawn[:-1])[0, 1]) < 0.01
    assert same(std.normal(5, dtype, seed=3), drawn[:5])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: std.sum([1, 2]), "std.sum: x needs a buffer"),
        (lambda: std.sum(kp.zeros(1, "int8")), "32- or 64-bit integers or floats, got int8"),
        (lambda: std.min(ints()), "x is empty"),
        (lambda: std.sort(kp.zeros((2, 2), "int32")), "one axis, got 2"),
        (lambda: std.topk(ints(1), 2), "k is 2, and x has 1 element"),
        (lambda: std.topk(ints(1), 0.5), "k needs an integer"),
        (lambda: std.take(ints(1, 2), [0, 2]), "position 1 is 2, and x has 2 rows"),
        (lambda: std.take(ints(1, 2), [-3]), "position 0 is -3"),
        (lambda: std.take(ints(), [0]), "x has 0 rows"),
        (lambda: std.take(ints(1), kp.zeros(1, "float32")), "indices needs integers"),
        (lambda: std.axpy(0.5, ints(1), ints(1)), "a needs an integer"),
        (lambda: std.axpy(1, ints(1), ints(1, 2)), "one dtype and one shape"),
        (lambda: std.axpy(1, (x := ints(1, 2, 3))[:2], x[1:]), "overlap"),
        (lambda: std.fill(ints(1), 2**31), "2147483648"),
        (lambda: std.normal(1, "int32"), "needs floats"),
        (lambda: std.uniform(-1), "-1"),
        (lambda: std.uniform(1, seed=-1), "seed needs an integer from 0"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(kp.ArgumentError, match=cause):
        call()


def test_they_follow_the_current_stream(runtime):
    x = ints(0, 0, 0)
    with kp.Stream():
        runtime.slow_set(x, 3, 2, SLOW, threads=3)
        sums = std.scan(x)
        assert std.sum(sums) == 12
    assert sums.tolist() == [2, 4, 6]


def test_threads_each_get_their_own_sums():
    def sums(number):
        with kp.Stream():
            x = kp.array([number] * 5000, "int32")
            return {std.sum(x[:length]) / length for length in range(4800, 5000)}

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(sums, range(8))) == [{number} for number in range(8)]


def test_a_graph_records_those_that_allocate_nothing():
    x, y = ints(0, 0), ints(1, 2)
    with kp.graph() as graph:
        std.axpy(2, std.fill(x, 5), y)
        for refused in (std.sum, std.sort, lambda _: std.uniform(1)):
            with pytest.raises(kp.ArgumentError, match="a graph cannot record it"):
                refused(x)
    graph.launch()
    graph.launch()
    assert y.tolist() == [21, 22]


def test_they_run_on_their_buffer_s_device():
    script = """
with kp.device("cpu:1"):
    x = kp.array([3, 1, 2], "int32")
result = kp.std.take(kp.std.sort(x), [0, 2])
print(result.device.id, result.tolist(), kp.std.sum(x))"""
    assert python(script, KERNPORT_CPU_DEVICES=2).stdout == "cpu:1 [1, 3] 6\n"


@pytest.mark.cuda
def test_more_than_2_to_the_31_elements():
    n = 2**31 + 5
    if kp.device().memory().free < 72 * 2**30:
        pytest.skip("needs 72 GiB")
    with std.fill(kp.empty(n, "uint32"), 1) as x:
        x[n - 1 :].fill(0)
        assert (std.sum(x), std.min(x), std.max(x)) == (n - 1, 0, 1)
        assert std.scan(x)[n - 3 :].tolist() == [n - 2, n - 1, n - 1]
        assert std.sort(x)[:2].tolist() == [0, 1]
        with std.argsort(x) as order:
            assert std.take(order, [0, 1, n - 1]).tolist() == [n - 1, 0, n - 2]
        assert std.axpy(2, x, x)[n - 2 :].tolist() == [3, 0]
    assert std.uniform(n, "uint32", seed=1)[n - 1 :].tolist() == philox([0, 0, n // 4, 0], 1)[:1]
    kp.device().trim()
