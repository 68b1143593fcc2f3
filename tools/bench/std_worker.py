"""The standard kernels from Python, and CuPy's. Each call is waited for."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any

import cupy
from protocol import Work, serve

import kernport as kp

N = 2**28


@functools.cache
def numbers() -> tuple[kp.Buffer, Any]:
    return kp.std.uniform(N, "float32", seed=1), cupy.random.random(N, "float32")


def running(name: str) -> Work:
    own, theirs = numbers()
    calls: dict[str, Callable[[], Any]] = {
        "sum": functools.partial(kp.std.sum, own),
        "scan": functools.partial(kp.std.scan, own),
        "sort": functools.partial(kp.std.sort, own),
        "cupy-sum": lambda: float(theirs.sum()),
        "cupy-scan": theirs.cumsum,
        "cupy-sort": functools.partial(cupy.sort, theirs),
    }
    call = calls[name]
    wait = cupy.cuda.runtime.deviceSynchronize if name.startswith("cupy") else kp.synchronize

    def work(count: int) -> tuple[float, bool]:
        start = time.perf_counter()
        for _ in range(count):
            result = call()
            if not isinstance(result, float):
                wait()
        seconds = time.perf_counter() - start
        # The numbers are uniform, so these are near their means.
        middle = result / 2 if isinstance(result, float) else result[N // 2 :][:1].tolist()[0]
        return seconds, math.isclose(middle, 0.5 if "sort" in name else N / 4, rel_tol=1e-3)

    return work


if __name__ == "__main__":
    names = [prefix + name for prefix in ("", "cupy-") for name in ("sum", "scan", "sort")]
    serve({name: functools.partial(running, name) for name in names})
