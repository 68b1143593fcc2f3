"""Launches on the CPU device, which KERNPORT_CHECK may have checked.

A contender is "<work>-<scale>-<way>". The way "launch" calls the kernel and "check" its `check`.
"peak" and "touched" answer in bytes, and not in seconds.
"""

import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from protocol import Work, serve

import kernport as kp

Array = NDArray[Any]
RANDOM = np.random.default_rng(0)


@dataclass
class Job:
    kernel: str
    arguments: list[Any]
    """Arrays become buffers. The last of them is the output, which each launch starts from."""
    expected: Callable[[], Array]
    options: dict[str, Any] = field(default_factory=dict)
    source: str = "checking_kernels.cu"


def floats(*shape: int) -> Array:
    """Return small whole numbers, whose sums are exact in any order."""
    return RANDOM.integers(0, 8, shape, "B").astype("f")


def saxpy(scale: float) -> Job:
    n = int(2**25 * scale)
    x = floats(n)
    return Job("saxpy", [2, x, np.zeros(n, "f"), n], lambda: 2 * x, {"threads": n})


def tours(scale: float) -> Job:
    n, distances = int(100000 * scale), floats(64, 64)
    orders = RANDOM.permuted(np.tile(np.arange(64, dtype="B"), (n, 1)), axis=1)
    return Job(
        "score_tours",
        [distances, orders, np.zeros(n, "f"), 64, n],
        lambda: distances[np.roll(orders, 1, 1), orders].sum(1),
        {"threads": n},
    )


def matmul(scale: float) -> Job:
    """Scale the arithmetic, and not the matrices."""
    n = 16 * round(32 * scale ** (1 / 3))
    a, b = floats(n, n), floats(n, n)
    return Job("matmul", [a, b, np.zeros((n, n), "f"), n], lambda: a @ b, {"threads": (n, n)})


def reduce(scale: float) -> Job:
    blocks = int(2**14 * scale)
    x = floats(blocks, 256)
    arguments = [x, np.zeros(blocks, "f"), x.size]
    return Job("reduce", arguments, lambda: x.sum(1), {"grid": blocks, "block": 256})


def sort(scale: float) -> Job:
    keys = RANDOM.integers(-(2**31), 2**31, int(10**6 * scale), "i")
    return Job("sort_keys", [keys, keys.size], lambda: np.sort(keys), source="cpu_sort.cu")


def serial(scale: float) -> Job:
    x = RANDOM.integers(0, 2**32, int(2**21 * scale), "I")

    def expected() -> Array:
        value = 0
        for word in x.data:
            value = ((value ^ word) * 16777619 + (value >> 7)) & 0xFFFFFFFF
        return np.array([value], "I")

    return Job("one_thread", [x, np.zeros(1, "I"), x.size], expected, {"threads": 1})


def stencil(scale: float) -> Job:
    n = int(2048 * math.sqrt(scale))
    x = floats(n, n)
    return Job(
        "stencil",
        [x, np.zeros_like(x), n, n],
        lambda: np.pad(
            x[1:-1, :-2] + x[1:-1, 2:] + x[:-2, 1:-1] + x[2:, 1:-1] - 4 * x[1:-1, 1:-1], 1
        ),
        {"threads": (n, n)},
    )


def histogram(scale: float) -> Job:
    x = RANDOM.integers(0, 256, int(2**22 * scale), "B")
    arguments = [x, np.zeros(256, "I"), x.size]
    return Job(
        "histogram", arguments, lambda: np.bincount(x, minlength=256), {"grid": 128, "block": 256}
    )


def transpose(scale: float) -> Job:
    tiles = round(64 * math.sqrt(scale))
    n = 32 * tiles
    x, options = floats(n, n), {"grid": (tiles, tiles), "block": (32, 8)}
    return Job("transpose", [x, np.zeros_like(x), n, n], lambda: x.T, options)


def grey(scale: float) -> Job:
    n = int(2**22 * scale)
    rgb = RANDOM.integers(0, 256, (n, 3), "B")
    weights = np.array([1, 2, 1], "H")
    return Job("grey", [rgb, np.zeros(n, "B"), n], lambda: rgb @ weights // 4, {"threads": n})


def tree(scale: float) -> Job:
    blocks = int(2**14 * scale)
    x = floats(blocks, 256)
    return Job("tree", [x, np.zeros(blocks, "f")], lambda: x.sum(1), {"grid": blocks, "block": 256})


def plain_matmul(scale: float) -> Job:
    return replace(matmul(scale), kernel="plain_matmul")


def rotate(scale: float) -> Job:
    n = int(2**21 * scale)
    points = floats(n, 3)
    return Job("rotate", [points, n], lambda: np.roll(points, -1, 1), {"threads": n})


def scatter(scale: float) -> Job:
    n = int(2**22 * scale)
    x, places = floats(n), RANDOM.permutation(n).astype("i")
    arguments = [x, places, np.zeros(n, "f"), n]
    return Job("scatter", arguments, lambda: x[np.argsort(places)], {"threads": n})


JOBS = [saxpy, tours, matmul, reduce, sort, serial, stencil, histogram, transpose, grey]
JOBS += [tree, plain_matmul, rotate, scatter]


class Launch:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.kernel = kp.load(Path(sys.argv[1], job.source))[job.kernel]
        self.arguments = [kp.array(a) if isinstance(a, np.ndarray) else a for a in job.arguments]
        self.start = [a for a in job.arguments if isinstance(a, np.ndarray)][-1]
        self.buffers = [a for a in self.arguments if isinstance(a, kp.Buffer)]

    def seconds(self, call: Callable[..., object]) -> float:
        self.buffers[-1].write(self.start)
        start = time.perf_counter()
        call(*self.arguments, **self.job.options)
        return time.perf_counter() - start

    def gave(self, expected: Array) -> bool:
        return np.array_equal(self.buffers[-1].numpy(), expected)


def timed(job: Callable[[float], Job], scale: int, *, on_copies: bool) -> Work:
    launch = Launch(job(scale))
    call = launch.kernel.check if on_copies else launch.kernel
    expected = launch.start if on_copies else launch.job.expected()
    return lambda _: (launch.seconds(call), launch.gave(expected))


def resident(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def peak(job: Callable[[float], Job], scale: int) -> Work:
    """Measure what the buffers and one launch add to a process that has run the kernel before."""
    small = Launch(job(1 / 256))
    small.seconds(small.kernel)
    prepared = job(scale)
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    before = resident("VmRSS")
    launch = Launch(prepared)
    launch.seconds(launch.kernel)
    added = resident("VmHWM") - before
    return lambda _: (added, launch.gave(prepared.expected()))


def touched(job: Callable[[float], Job], scale: int) -> Work:
    prepared = job(scale)
    size = sum(a.nbytes for a in prepared.arguments if isinstance(a, np.ndarray))
    # A radix sort moves the keys to a second array and back.
    return lambda _: (2 * size if job is sort else size, True)


def contenders() -> Iterator[tuple[str, Callable[[], Work]]]:
    ways: dict[str, Callable[..., Work]] = {
        "launch": partial(timed, on_copies=False),
        "check": partial(timed, on_copies=True),
        "peak": peak,
        "touched": touched,
    }
    for job in JOBS:
        for scale in (1, 10):
            for name, way in ways.items():
                yield f"{job.__name__}-{scale}-{name}", partial(way, job, scale)


if __name__ == "__main__":
    serve(dict(contenders()))
