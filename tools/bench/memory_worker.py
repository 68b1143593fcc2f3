"""Copies and allocations from Python, through Kernport and CuPy."""

import functools
import time
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from protocol import Work, serve

import kernport as kp

LENGTH = 2**27  # 1 GiB
SMALL = 2**20  # 4 MiB of floats


@functools.cache
def arrays() -> tuple[Any, Any, kp.Buffer, Any]:
    """Return the data, room for it on the host, and Kernport's and CuPy's on the GPU."""
    data = np.arange(LENGTH, dtype="int64")
    return data, data.copy(), kp.empty(LENGTH, "int64"), cupy.empty(LENGTH, "int64")


def copying(name: str) -> Work:
    data, back, buffer, array = arrays()
    up: Callable[[], object] = functools.partial(buffer.write, data)
    down: Callable[[], Any] = (
        buffer.numpy if name == "new" else functools.partial(buffer.numpy, out=back)
    )
    if name.startswith("cupy"):
        up = functools.partial(array.set, data)
        down = array.get if name == "cupy-new" else functools.partial(array.get, out=back)

    def work(_count: int) -> tuple[float, bool]:
        data[::4096] += 1  # so that no part of an earlier copy is right
        start = time.perf_counter()
        up()
        cupy.cuda.runtime.deviceSynchronize()
        middle = time.perf_counter()
        result = down()
        end = time.perf_counter()
        return middle - start if name.endswith("up") else end - middle, np.array_equal(result, data)

    return work


def allocating(name: str) -> Work:
    pool = cupy.get_default_memory_pool()
    make, arguments = {
        "allocate": (kp.empty, (SMALL, "float32")),
        "cupy-empty": (cupy.empty, (SMALL, cupy.float32)),
        "cupy-pool": (pool.malloc, (4 * SMALL,)),
    }[name]
    used = (lambda: kp.device().memory().used) if name == "allocate" else pool.used_bytes

    def work(count: int) -> tuple[float, bool]:
        before, start = used(), time.perf_counter()
        for _ in range(count):
            make(*arguments)
        seconds = time.perf_counter() - start
        _held = make(*arguments)
        return seconds, used() == before + 4 * SMALL

    return work


if __name__ == "__main__":
    copies = ["up", "down", "new", "cupy-up", "cupy-down", "cupy-new"]
    serve(
        {name: functools.partial(copying, name) for name in copies}
        | {
            name: functools.partial(allocating, name)
            for name in ("allocate", "cupy-empty", "cupy-pool")
        }
    )
