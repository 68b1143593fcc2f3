"""Compiles and runs a new kernel each time. workers.py has the protocol."""

import os
import random
import sys
import tempfile
import time

SOURCE = (
    'extern "C" __global__ void add(int* x, int n) {{ if (threadIdx.x < n) x[threadIdx.x] += {}; }}'
)


def main() -> None:
    import cupy  # noqa: PLC0415 - after its cache has been chosen

    import kernport as kp  # noqa: PLC0415

    def with_kernport(source: str) -> list[int]:
        x = kp.zeros(4, "int32")
        kp.compile(source).add(x, 4, threads=4)
        return list(x.tolist())

    def with_cupy(source: str) -> list[int]:
        x = cupy.zeros(4, "int32")
        cupy.RawKernel(source, "add")((1,), (4,), (x, cupy.int32(4)))
        return list(x.tolist())

    for line in sys.stdin:
        number = random.randrange(2**31)
        start = time.perf_counter()
        result = {"kernport": with_kernport, "cupy": with_cupy}[line.split()[0]](
            SOURCE.format(number)
        )
        print(
            time.perf_counter() - start, "right" if result == [number] * 4 else "wrong", flush=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(KERNPORT_CACHE_DIR=cache, CUPY_CACHE_DIR=cache)
        main()
