"""Replays a graph, and waits for it."""

import functools
import time
from pathlib import Path

import numpy as np
from protocol import Work, serve

import kernport as kp

KERNELS, BLOCKS, THREADS, STEPS = 8, 4, 128, 20_000


def replaying(*, overlap: bool) -> Work:
    lib = kp.load(Path(__file__).with_name("iterate.cu"))
    expected = np.arange(KERNELS * BLOCKS * THREADS, dtype="uint32").reshape(KERNELS, -1)
    given, out = kp.array(expected), kp.zeros(expected.shape, "uint32")
    for _ in range(STEPS):
        expected = (expected ^ expected >> 15) * 1664525 + 1013904223
    with kp.graph(overlap=overlap) as graph:
        for row in range(KERNELS):
            lib.iterate(given[row], out[row], STEPS, grid=BLOCKS, block=THREADS)

    def work(count: int) -> tuple[float, bool]:
        out.fill(0)
        kp.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            graph.launch()
            kp.synchronize()
        return time.perf_counter() - start, np.array_equal(out.numpy(), expected)

    return work


if __name__ == "__main__":
    serve(
        {
            name: functools.partial(replaying, overlap=name == "overlap")
            for name in ("overlap", "in-order")
        }
    )
