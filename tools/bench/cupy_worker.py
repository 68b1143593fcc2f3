"""What ruby_worker.rb has, as CuPy's ElementwiseKernel and ReductionKernel."""

import time
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import cupy
import numpy as np
from protocol import Work, serve

N = 2**28
OPTIONS = 2**26
SIDE = 4096
BLACK_SCHOLES = """
const float spread = volatility * sqrtf(t);
const float d = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
out = s * 0.5f * erfcf(-d * 0.70710678f)
    - k * expf(-rate * t) * 0.5f * erfcf((spread - d) * 0.70710678f);
"""
MATMUL = """
float sum = 0;
for (int k = 0, row = i / n, column = i % n; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
out = sum;
"""


def timed(call: Callable[[], Any], mean: float) -> Work:
    """The numbers are uniform, so the result's mean is known."""

    def work(count: int) -> tuple[float, bool]:
        start = time.perf_counter()
        for _ in range(count):
            result = call()
        cupy.cuda.runtime.deviceSynchronize()
        seconds = time.perf_counter() - start
        return seconds, abs(float(cupy.asarray(result).mean()) / mean - 1) < 0.01

    return work


def mean_price() -> float:
    """By the midpoint rule."""
    s, k, t = np.meshgrid(*[np.arange(0.51, 1.5, 0.02)] * 3)
    normal = np.vectorize(NormalDist().cdf)
    spread = 0.3 * np.sqrt(t)
    d = (np.log(s / k) + 0.065 * t) / spread
    return float(np.mean(s * normal(d) - k * np.exp(-0.02 * t) * normal(d - spread)))


def main() -> None:
    x, y, out = (cupy.random.random(N, "float32") for _ in range(3))
    spot, strike, years = (x[at * OPTIONS :][:OPTIONS] + 0.5 for at in range(3))
    numbers = (spot, strike, years, np.float32(0.02), np.float32(0.3), out[:OPTIONS])
    each, result = cupy.ElementwiseKernel, "float32 out"
    saxpy = each("float32 a, float32 x, float32 y", result, "out = a * x + y")
    options = each("T s, T k, T t, T rate, T volatility", result, BLACK_SCHOLES)
    matmul = each("raw float32 a, raw float32 b, int32 n", result, MATMUL)
    total = cupy.ReductionKernel("float32 x", result, "x", "a + b", "out = a", "0")
    serve(
        {
            "saxpy": lambda: timed(lambda: saxpy(np.float32(2.5), x, y, out), 1.75),
            "options": lambda: timed(lambda: options(*numbers), mean_price()),
            "matmul": lambda: timed(lambda: matmul(x, y, SIDE, out[: SIDE**2]), SIDE / 4),
            "sum": lambda: timed(lambda: float(total(x)), N / 2),
        }
    )


if __name__ == "__main__":
    main()
