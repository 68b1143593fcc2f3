"""Launches from Python, through Kernport and CuPy. workers.py has the protocol."""

import sys
import time
from pathlib import Path

import cupy

import kernport as kp

N = 32


def main(source: Path) -> None:
    lib = kp.load(source)
    a, c = kp.array([1] * N, "int32"), kp.zeros(N, "int32")
    raw = cupy.RawKernel(source.read_text(), "accumulate")
    cupy_a, cupy_c, cupy_n = cupy.ones(N, "int32"), cupy.zeros(N, "int32"), cupy.int32(N)

    def with_kernport(count: int) -> tuple[float, list[int]]:
        c.write([0] * N)
        start = time.perf_counter()
        for _ in range(count):
            lib.accumulate(a, a, c, N, grid=1, block=N)
        return time.perf_counter() - start, c.tolist()

    def with_cupy(count: int) -> tuple[float, list[int]]:
        cupy_c.set(cupy.asnumpy(cupy_a) * 0)
        grid, block, arguments = (1,), (N,), (cupy_a, cupy_a, cupy_c, cupy_n)
        start = time.perf_counter()
        for _ in range(count):
            raw(grid, block, arguments)
        return time.perf_counter() - start, cupy_c.tolist()

    for line in sys.stdin:
        contender, count = line.split()
        seconds, sums = {"kernport": with_kernport, "cupy": with_cupy}[contender](int(count))
        print(seconds, "right" if sums == [2 * int(count)] * N else "wrong", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
